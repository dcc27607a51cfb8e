// biome-ignore-all lint/a11y/useSemanticElements: SVG has no button element
// biome-ignore-all lint/a11y/noStaticElementInteractions: the keyboard reaches edges through the detail of their nodes

import { type KeyboardEvent, memo } from "react";
import type { Drawing } from "../bindings/Drawing";
import type { DrawnEdge } from "../bindings/DrawnEdge";
import { type Point, rounded } from "./geometry";
import { item } from "./item";
import type { Layout } from "./layout";
import type { Measure } from "./measure";
import { NodeCard } from "./NodeCard";
import type { Target } from "./selection";
import { TAG_ICON, TAG_PADDING, type Tag } from "./tags";
import { describeNode, measured, nameOf, toneOf } from "./words";

interface Props {
  drawing: Drawing;
  layout: Layout;
  tags: Tag[];
  measure: Measure;
  /** The figure that gets the full colour. */
  hottest: number;
  chosenNode: number;
  chosenEdge: number;
  onPick: (target: Target) => void;
  /** Goes to the node's call on the timeline. */
  onOpen: (node: number) => void;
}

/** The picture itself. Panning and zooming leave it alone. */
export const Scene = memo(function Scene(props: Props) {
  const { drawing, layout, tags, measure, hottest, chosenNode, chosenEdge, onPick, onOpen } = props;
  const onKey = (event: KeyboardEvent, node: number) => {
    if (event.key !== "Enter" && (event.key !== " " || node === chosenNode)) return;
    event.preventDefault();
    if (node === chosenNode) onOpen(node);
    else onPick({ node });
  };
  const isFaint = (edge: DrawnEdge) => drawing.runs > 0 && edge.taken === 0 && !edge.gap;
  // Those that matter are drawn last, and so on top.
  const weight = ([index, edge]: [number, DrawnEdge]) =>
    index === chosenEdge ? 3 : edge.findings.length ? 2 : isFaint(edge) ? 0 : 1;
  const busiest = Math.max(1, ...drawing.edges.map(({ taken }) => taken));
  const loopOf = new Map(drawing.loops.flatMap((loop) => loop.nodes.map((node) => [node, loop] as const)));
  const edgeTone = (edge: DrawnEdge) => {
    if (edge.gap || edge.leaked.length || edge.is_invalid) return "error";
    if (edge.is_undeclared || (drawing.runs === 0 && edge.defects.length)) return "warning";
    return edge.is_back && edge.taken ? toneOf(loopOf.get(edge.to)?.alert ?? null) : "neutral";
  };
  return (
    <g className="graph-scene">
      {layout.groups.map(({ head, frame }) => (
        <rect key={head} className="graph-group" {...frame} rx={18} />
      ))}
      {drawing.loops.map((loop, index) => {
        const [frame, tone] = [item(layout.loops, index), !drawing.runs && loop.defects.length ? "amber" : loop.alert];
        return frame && <rect key={loop.nodes[0]} className="graph-loop" data-tone={toneOf(tone)} {...frame} rx={16} />;
      })}
      {[...drawing.edges.entries()]
        .sort((one, other) => weight(one) - weight(other))
        .map(([index, edge]) => {
          const path = rounded(item(layout.edges, index));
          const name = `${nameOf(drawing, edge.from)} → ${nameOf(drawing, edge.to)}`;
          return (
            <g
              key={index}
              className="graph-edge"
              data-tone={edgeTone(edge)}
              data-line={edge.gap ? "dashed" : isFaint(edge) ? "dotted" : undefined}
              data-chosen={index === chosenEdge || undefined}
              onClick={() => onPick({ edge: index })}
            >
              <title>{name}</title>
              <path className="graph-reach" d={path} />
              <path
                className="graph-line"
                d={path}
                strokeWidth={drawing.runs > 1 ? 1.2 + (2 * edge.taken) / busiest : 1.5}
              />
              <path className="graph-arrow" d="M0,0L-8,-4.5L-8,4.5Z" transform={arrowAt(item(layout.edges, index))} />
            </g>
          );
        })}
      {drawing.nodes.map((node, index) => (
        <g
          key={node.row.node}
          className="graph-node"
          role="button"
          tabIndex={index === Math.max(0, chosenNode) ? 0 : -1}
          aria-pressed={index === chosenNode}
          data-index={index}
          data-tone={toneOf(!drawing.runs && node.defects.length ? "amber" : node.row.alert)}
          data-faint={(drawing.runs ? node.row.visits === 0 : node.kind === "unknown") || undefined}
          transform={`translate(${item(layout.nodes, index).x} ${item(layout.nodes, index).y})`}
          onClick={() => onPick({ node: index })}
          onKeyDown={(event) => onKey(event, index)}
        >
          <title>{describeNode(node, drawing)}</title>
          <NodeCard
            node={node}
            drawing={drawing}
            measure={measure}
            heat={(measured(node, measure) ?? 0) / (hottest || 1)}
          />
        </g>
      ))}
      {tags.map(({ key, x, y, width, height, icon: Icon, text, more, tone, kind, target }) => (
        <g
          key={key}
          className="graph-tag"
          data-kind={kind}
          data-tone={tone}
          transform={`translate(${x} ${y})`}
          onClick={() => onPick(target)}
        >
          <rect width={width} height={height} rx={height / 2} />
          {Icon && <Icon x={TAG_PADDING} y={height / 2 - 6} size={12} />}
          {more ? (
            // Two texts, since an export can hold only a text without parts to its length.
            <>
              <text data-part="first" x={TAG_PADDING + (Icon ? TAG_ICON : 0)} y={height / 2 + 4}>
                {text}
              </text>
              <text data-part="rest" x={width - TAG_PADDING} y={height / 2 + 4}>
                {more}
              </text>
            </>
          ) : (
            <text x={(width + (Icon ? TAG_ICON : 0)) / 2} y={height / 2 + 4}>
              {text}
            </text>
          )}
        </g>
      ))}
    </g>
  );
});

function arrowAt(points: Point[]): string {
  const [before, tip] = [item(points, -2), item(points, -1)];
  return `translate(${tip.x} ${tip.y}) rotate(${(Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI})`;
}
