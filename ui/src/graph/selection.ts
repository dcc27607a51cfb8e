import type { Drawing } from "../bindings/Drawing";
import { type Selection, select } from "../state/view";
import { item } from "./item";
import { nameOf } from "./words";

/** A part of a drawing, by its index. */
export type Target = { node: number } | { edge: number };

/** The indices of what is selected, or -1. */
export interface Chosen {
  node: number;
  edge: number;
}

export function chosenIn(drawing: Drawing, { node, edge }: Selection): Chosen {
  return {
    node: drawing.nodes.findIndex(({ row }) => row.node === node),
    edge: drawing.edges.findIndex(
      ({ from, to }) => nameOf(drawing, from) === edge?.from && nameOf(drawing, to) === edge?.to,
    ),
  };
}

/** Where a defect is shown: on its edge, its node, or the first node of its cycle. */
export function placeOf(drawing: Drawing, defect: number): Target {
  const holds = ({ defects }: { defects: number[] }) => defects.includes(defect);
  const edge = drawing.edges.findIndex(holds);
  const cycle = item(drawing.defects, defect).nodes;
  return edge >= 0
    ? { edge }
    : { node: drawing.nodes.findIndex((node) => holds(node) || cycle?.includes(node.row.node)) };
}

/** With the call of its latest visit, which the other views then show. */
export function selectNode(drawing: Drawing, index: number) {
  const { row, call } = item(drawing.nodes, index);
  select({ node: row.node, call: call ?? undefined });
}

export function selectEdge(drawing: Drawing, index: number) {
  const { from, to } = item(drawing.edges, index);
  select({
    edge: { from: nameOf(drawing, from), to: nameOf(drawing, to) },
    call: item(drawing.nodes, to).call ?? undefined,
  });
}
