import { Bolt, Box, CircleHelp, type LucideIcon, Merge, Sparkle, Split, SquareTerminal, UserRound } from "lucide-react";
import type { CSSProperties } from "react";
import type { Drawing } from "../bindings/Drawing";
import type { DrawnNode } from "../bindings/DrawnNode";
import type { NodeKind } from "../bindings/NodeKind";
import { SEVERITIES } from "../components";
import { formatCompact, plural } from "../format";
import { NODE } from "./geometry";
import type { Measure } from "./measure";
import { clipped, textWidth } from "./text";
import { figure, toneOf } from "./words";

const KINDS: Partial<Record<NodeKind, LucideIcon>> = {
  model: Sparkle,
  tool: SquareTerminal,
  human: UserRound,
  decision: Split,
  join: Merge,
  agent: Bolt,
  unknown: CircleHelp,
};

export const iconOf = ({ kind }: DrawnNode) => (kind && KINDS[kind]) || Box;

const INSET = 11;
const RIGHT = NODE.width - INSET;

interface Props {
  node: DrawnNode;
  drawing: Drawing;
  measure: Measure;
  /** From 0 to 1. */
  heat: number;
}

/** What is inside a node, from its own top left corner. */
export function NodeCard({ node, drawing, measure, heat }: Props) {
  const { row, join } = node;
  const Icon = row.alert ? SEVERITIES[row.alert === "red" ? "error" : "warning"].icon : iconOf(node);
  const order = row.order === null ? "" : String(row.order);
  const orderWidth = Math.max(18, 4 + 7 * order.length);
  const count = join ? `${join.received} of ${join.expected}` : "";
  const isShort = !!join && join.received < join.expected;
  const countWidth = textWidth(count, 11, 600) + (isShort ? 29 : 14);
  // A model's date would crowd out its name. The tooltip and the detail have it.
  const name = node.kind === "model" ? row.node.replace(/-\d{4}-?\d\d-?\d\d$/, "") : row.node;
  const nameX = INSET + (order ? orderWidth + 7 : 0);
  return (
    <>
      <rect className="graph-halo" x={-4} y={-4} width={NODE.width + 8} height={NODE.height + 8} rx={14} />
      <rect className="graph-card" {...NODE} rx={10} style={{ "--heat": `${heat * 34}%` } as CSSProperties} />
      {order && (
        <g className="graph-order">
          <rect x={INSET} y={10} width={orderWidth} height={18} rx={9} />
          <text x={INSET + orderWidth / 2} y={23}>
            {order}
          </text>
        </g>
      )}
      <text className="graph-name" x={nameX} y={23.5}>
        {clipped(name, RIGHT - nameX - (join ? countWidth + 2 : 19), 13, 600)}
      </text>
      {join ? (
        <g
          className="graph-count"
          data-short={isShort || undefined}
          transform={`translate(${RIGHT + 3 - countWidth} 9)`}
        >
          <rect width={countWidth} height={20} rx={10} />
          {isShort && <Icon x={6} y={4} size={12} />}
          <text x={countWidth - 7} y={14}>
            {count}
          </text>
        </g>
      ) : (
        <g className="graph-icon" data-tone={toneOf(row.alert)}>
          <Icon x={RIGHT - 14} y={12} size={14} />
        </g>
      )}
      <Figures node={node} drawing={drawing} measure={measure} />
    </>
  );
}

function Figures({ node, drawing, measure }: Omit<Props, "heat">) {
  const { row, spread } = node;
  const line = { className: "graph-figures", x: INSET, y: 46 };
  if (drawing.runs === 0) {
    const words = node.kind === "unknown" ? "not declared" : (node.kind ?? "node");
    return <text {...line}>{words}</text>;
  }
  if (row.visits === 0) return <text {...line}>not run</text>;
  const aside = { className: "graph-aside", x: RIGHT, y: 46 };
  if (spread) {
    const worst = figure(node, measure, (measure === "cost" ? spread.cost_usd : spread.duration_ms)?.worst ?? null);
    const median = figure(node, measure);
    return (
      <>
        <text {...line}>
          <tspan data-measured>{median || `no ${measure} logged`}</tspan>
        </text>
        {worst !== median && <text {...aside}>worst {worst}</text>}
      </>
    );
  }
  const [latency, cost] = [figure(node, "latency"), figure(node, "cost")];
  const visits = row.status === "succeeded" || row.visits > 1 || !row.status ? plural(row.visits, "visit") : row.status;
  const room = RIGHT - INSET - textWidth(latency + cost, 12) - 12;
  return (
    <>
      <text {...line}>
        <tspan data-measured={measure === "latency" || undefined}>{latency}</tspan>
        <tspan data-measured={measure === "cost" || undefined} dx={latency ? 7 : 0}>
          {cost}
        </tspan>
      </text>
      <text {...aside}>{textWidth(visits, 11, 400) <= room ? visits : `×${formatCompact(row.visits)}`}</text>
    </>
  );
}
