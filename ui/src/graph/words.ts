// How the figures of a drawing are put into words.

import type { BranchGap } from "../bindings/BranchGap";
import type { Drawing } from "../bindings/Drawing";
import type { DrawnEdge } from "../bindings/DrawnEdge";
import type { DrawnLoop } from "../bindings/DrawnLoop";
import type { DrawnNode } from "../bindings/DrawnNode";
import type { NodeAlert } from "../bindings/NodeAlert";
import type { Tone } from "../components";
import { formatCost, formatCount, formatDuration, plural, sentenceCase } from "../format";
import { item } from "./item";
import type { Measure } from "./measure";

export const GAPS: Record<BranchGap, string> = {
  empty: "empty",
  failed: "failed",
  cancelled: "cancelled",
  running: "still running",
  absent: "never started",
};

export const toneOf = (alert: NodeAlert | null): Tone =>
  alert === "red" ? "error" : alert === "amber" ? "warning" : "neutral";

export const times = (count: number) => (count === 1 ? "once" : count === 2 ? "twice" : `${formatCount(count)} times`);

/** For runs together, the median. */
export function measured({ row, spread }: DrawnNode, measure: Measure): number | null {
  if (spread) return (measure === "cost" ? spread.cost_usd : spread.duration_ms)?.median ?? null;
  return measure === "cost" ? row.cost_usd : row.duration_ms;
}

export function figure(node: DrawnNode, measure: Measure, value = measured(node, measure)): string {
  if (value === null && (measure === "latency" || !node.row.unpriced_calls)) return "";
  return measure === "cost" ? formatCost(value, node.row.unpriced_calls) : formatDuration(value);
}

export function lapWords(loop: DrawnLoop): { laps: string; cost: string } {
  const priced = loop.cost_usd !== null;
  const cost = formatCost(loop.cost_usd, loop.unpriced_calls);
  return {
    laps: loop.max_laps === null ? plural(loop.laps, "lap") : `lap ${formatCount(loop.laps)} of ${loop.max_laps}`,
    cost: priced ? `${cost} so far` : loop.unpriced_calls ? cost : "",
  };
}

/** What went wrong on an edge, if anything did. */
export function edgeTrouble(edge: DrawnEdge): string | null {
  if (edge.leaked.length) return `${edge.leaked.length > 1 ? `${edge.leaked.length} fields` : edge.leaked[0]} leaked`;
  if (edge.is_invalid) return "invalid state";
  return edge.gap ? GAPS[edge.gap] : edge.is_undeclared ? "undeclared" : null;
}

export function edgeWords(edge: DrawnEdge, drawing: Drawing): string {
  const count = edge.taken > (drawing.runs > 1 ? 0 : 1) ? `×${formatCount(edge.taken)}` : "";
  const cap = drawing.runs === 0 && edge.max_laps ? `(at most ${edge.max_laps})` : "";
  return [edge.when, count, cap].filter(Boolean).join(" ");
}

export function defectWords(defects: number[], drawing: Drawing): string {
  return defects.length === 1
    ? sentenceCase(item(drawing.defects, item(defects, 0)).defect)
    : plural(defects.length, "defect");
}

export const nameOf = (drawing: Drawing, node: number) => item(drawing.nodes, node).row.node;

/** All that a node's card shows, as its tooltip and its name for a screen reader. */
export function describeNode(node: DrawnNode, drawing: Drawing): string {
  const { row, join } = node;
  const parts = [
    row.order === null ? row.node : `${row.order} ${row.node}`,
    join && `${join.received} of ${join.expected}`,
    drawing.runs === 0 && node.kind,
    figure(node, "latency"),
    figure(node, "cost"),
    drawing.runs > 0 && (row.visits ? plural(row.visits, "visit") : "not run"),
    row.status === "failed" && "failed",
    ...node.findings.map((index) => sentenceCase(item(drawing.findings, index).finding)),
    ...node.defects.map((index) => sentenceCase(item(drawing.defects, index).defect)),
  ];
  return parts.filter(Boolean).join(", ");
}
