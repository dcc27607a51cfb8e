// Puts each node in a row and gives it an x. A loop of two nodes stands side by side, as one block.

import { Graph, layout } from "@dagrejs/dagre";
import { NODE } from "./geometry";
import { item } from "./item";

export interface Shape {
  nodes: { parent?: number | null }[];
  edges: { from: number; to: number; is_back: boolean; hasLabel?: boolean }[];
  loops: { nodes: number[] }[];
}

export interface Ranks {
  /** The row of each node, and the x of its middle. */
  nodes: { row: number; x: number }[];
  /** For each edge, where it passes the rows between its ends, from the top. */
  passes: number[][];
}

/** Room for a label between the two nodes of a loop. */
const PAIR_GAP = 164;
const LOOP_ROOM = 36;
/** From here on, a tighter ranking takes longer than it is worth. */
const MANY_EDGES = 400;

/** Each pair in `above` keeps its first node in a higher row than its second, and is not drawn. */
export function rank(shape: Shape, above: [number, number][]): Ranks {
  const blockOf = shape.nodes.map((_, node) => ({ block: node, shift: 0 }));
  for (const { nodes } of shape.loops.filter(({ nodes }) => nodes.length === 2)) {
    const way = shape.edges.find(({ from, to, is_back }) => !is_back && nodes.includes(from) && nodes.includes(to));
    const isHead = (node: number) => shape.nodes.some(({ parent }) => parent === node);
    if (!way || nodes.some(isHead) || item(shape.nodes, way.from).parent !== item(shape.nodes, way.to).parent) continue;
    const shift = (NODE.width + PAIR_GAP) / 2;
    blockOf[way.from] = { block: way.from, shift: -shift };
    blockOf[way.to] = { block: way.from, shift };
  }

  const heads = new Set(shape.nodes.flatMap(({ parent }) => parent ?? []));
  const graph = new Graph({ multigraph: true, compound: heads.size > 0 });
  const ranker = shape.edges.length > MANY_EDGES ? "tight-tree" : "network-simplex";
  graph.setGraph({ nodesep: 28, edgesep: 18, ranksep: 2, ranker });
  blockOf.forEach(({ block, shift }, node) => {
    const width = NODE.width + (shift ? 2 * Math.abs(shift) + LOOP_ROOM : 0);
    // Keys that look like numbers would be put in their own order.
    if (block === node) graph.setNode(`n${block}`, { width, height: NODE.height });
  });
  for (const head of heads) graph.setNode(`g${head}`, {});
  shape.nodes.forEach(({ parent }, node) => {
    if (heads.has(node)) graph.setParent(`n${node}`, `g${node}`);
    const key = heads.has(node) ? `g${node}` : `n${node}`;
    if (parent != null && graph.hasNode(key)) graph.setParent(key, `g${parent}`);
  });
  const keyOf = (node: number) => `n${item(blockOf, node).block}`;
  const keys = shape.edges.map(({ from, to, is_back }, index) => {
    const [v, w] = [keyOf(is_back ? to : from), keyOf(is_back ? from : to)];
    if (v === w) return null;
    graph.setEdge(v, w, { weight: is_back ? 1 : 2 }, `e${index}`);
    return { v, w, name: `e${index}` };
  });
  for (const [v, w] of above.map((pair) => pair.map(keyOf))) {
    if (v && w && v !== w) graph.setEdge(v, w, { weight: 1 }, "above");
  }
  layout(graph);

  const placed = blockOf.map(({ block }) => graph.node(`n${block}`) as { x: number; y: number });
  const levels = [...new Set(placed.map(({ y }) => y))].sort((one, other) => one - other);
  const rowAt = new Map(levels.map((y, row) => [y, row]));
  // Dagre may lay siblings out from the right. Then its mirror image reads in the order of the path.
  const lastInRow = new Map<number, number>();
  let rightwards = 0;
  for (const { x, y } of placed) {
    rightwards += Math.sign(x - (lastInRow.get(y) ?? x));
    lastInRow.set(y, x);
  }
  const side = rightwards < 0 ? -1 : 1;
  return {
    nodes: placed.map(({ x, y }, node) => ({ row: rowAt.get(y) ?? 0, x: side * x + item(blockOf, node).shift })),
    passes: keys.map((key) => {
      const points: { x: number; y: number }[] = key ? graph.edge(key).points.slice(1, -1) : [];
      return points
        .filter(({ y }) => rowAt.has(y))
        .sort((one, other) => one.y - other.y)
        .map(({ x }) => side * x);
    }),
  };
}
