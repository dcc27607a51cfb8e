// The words that stand on edges, loops and nodes, each put where it covers nothing else.

import { type LucideIcon, RotateCw, Wrench } from "lucide-react";
import type { Drawing } from "../bindings/Drawing";
import { SEVERITIES, type Tone } from "../components";
import { around, type Box, overlaps, type Point, type Size } from "./geometry";
import { item } from "./item";
import type { Layout } from "./layout";
import { placeOf, type Target } from "./selection";
import { clipped, textWidth } from "./text";
import { defectWords, edgeTrouble, edgeWords, lapWords, toneOf } from "./words";

interface Content {
  text: string;
  /** Follows the text, in a lighter weight. */
  more?: string;
  icon?: LucideIcon;
  tone: Tone;
  kind: "words" | "trouble" | "defect" | "lap";
  target: Target;
}

export interface Tag extends Content, Box {
  key: string;
}

export const TAG_PADDING = 7;
export const TAG_ICON = 16;
const WIDEST = 128;

export function placeTags(drawing: Drawing, layout: Layout): Tag[] {
  const tags: Tag[] = [];
  const lines = layout.edges.flatMap((points, edge) =>
    points.slice(1).map((point, index) => ({ ...around([item(points, index), point], 1), edge })),
  );
  const put = (key: string, content: Content, spots: (size: Size) => Point[]) => {
    const text = content.kind === "lap" ? content.text : clipped(content.text, WIDEST);
    const words = textWidth(text, 11, content.kind === "lap" ? 600 : 500) + textWidth(content.more ?? "", 11, 400);
    const size = {
      width: words + (content.kind === "words" ? 8 : 2 * TAG_PADDING) + (content.icon ? TAG_ICON : 0),
      height: { words: 16, trouble: 20, defect: 20, lap: 24 }[content.kind],
    };
    const boxes = spots(size).map(({ x, y }) => ({ x: x - size.width / 2, y: y - size.height / 2, ...size }));
    const onNode = key.startsWith("node");
    const isFree = (box: Box) =>
      !tags.some((tag) => overlaps(box, tag)) && (onNode || !layout.nodes.some((node) => overlaps(box, node)));
    const own = "edge" in content.target ? content.target.edge : -1;
    const isClear = (box: Box) => isFree(box) && !lines.some((line) => line.edge !== own && overlaps(box, line));
    tags.push({ ...content, ...(boxes.find(isClear) ?? boxes.find(isFree) ?? item(boxes, 0)), text, key });
  };
  // On a run, red and amber are kept for what happened.
  const defect = (defects: number[], target: Target): Content => ({
    text: defectWords(defects, drawing),
    icon: Wrench,
    tone: drawing.runs ? "neutral" : "warning",
    kind: "defect",
    target,
  });

  drawing.nodes.forEach(({ defects }, node) => {
    const { x, y, width, height } = item(layout.nodes, node);
    const onRim = (size: Size) => [y + height + 4, y - 4].map((y) => ({ x: x + width + 12 - size.width / 2, y }));
    if (defects.length) put(`node ${node}`, defect(defects, { node }), onRim);
  });
  drawing.loops.forEach((loop, index) => {
    const spots = (size: Size) => loopSpots(item(layout.loops, index), item(layout.nodes, loop.head), size);
    if (drawing.runs === 1 && loop.laps > 0) {
      const { laps, cost } = lapWords(loop);
      const look = { icon: RotateCw, tone: toneOf(loop.alert), kind: "lap" } as const;
      put(`laps ${index}`, { text: laps, more: cost && ` · ${cost}`, ...look, target: { node: loop.head } }, spots);
    }
    if (loop.defects.length) put(`loop ${index}`, defect(loop.defects, placeOf(drawing, item(loop.defects, 0))), spots);
  });
  drawing.edges.forEach((edge, index) => {
    const target = { edge: index };
    const spots = (size: Size) => edgeSpots(item(layout.edges, index), size);
    const [trouble, words] = [edgeTrouble(edge), edgeWords(edge, drawing)];
    const severity = edge.gap || edge.leaked.length || edge.is_invalid ? "error" : "warning";
    if (trouble) put(`trouble ${index}`, { text: trouble, ...SEVERITIES[severity], kind: "trouble", target }, spots);
    if (edge.defects.length) put(`edge ${index}`, defect(edge.defects, target), spots);
    if (words) put(`words ${index}`, { text: words, tone: "neutral", kind: "words", target }, spots);
  });
  return tags;
}

function loopSpots(frame: Box | null, head: Box, size: Size): Point[] {
  const half = size.width / 2;
  if (!frame) {
    const y = head.y + head.height / 2;
    const beside = [head.x - half - 8, head.x + head.width + half + 28].map((x) => ({ x, y }));
    return [...beside, { x: head.x + half, y: head.y + head.height + 14 }, { x: head.x + half, y: head.y - 14 }];
  }
  const xs = [frame.x + 20 + half, frame.x + frame.width - 20 - half];
  return [frame.y + frame.height, frame.y].flatMap((y) => xs.map((x) => ({ x, y })));
}

/** Beside an edge along a row; else on its longest level stretch; else beside the upright ones. */
function edgeSpots(points: Point[], size: Size): Point[] {
  const stretches = points.slice(1).map((to, index) => {
    const from = item(points, index);
    return { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2, dx: to.x - from.x, dy: to.y - from.y };
  });
  const { x, y, dx, dy } = item(stretches, 0);
  if (stretches.length === 1 && dy === 0) {
    return [0, 1, 2].map((line) => ({ x, y: y - Math.sign(dx) * (size.height / 2 + 4 + line * 21) }));
  }
  const level = stretches.filter(({ dx }) => Math.abs(dx) > size.width + 16);
  const upright = stretches.filter(({ dy }) => dy !== 0).sort((one, other) => Math.abs(other.dy) - Math.abs(one.dy));
  const outwards = Math.sign(item(points, 0).x - item(points, -1).x) || 1;
  const beside = (shift: number) =>
    upright.flatMap(({ x, y }) =>
      [outwards, -outwards].map((side) => ({ x: x + side * (size.width / 2 + 6), y: y + shift })),
    );
  return [...level, ...beside(0), ...beside(12), ...beside(-12), ...beside(22)];
}
