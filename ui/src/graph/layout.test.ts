import { expect, test } from "vitest";
import { around, overlaps } from "./geometry";
import { layOut } from "./layout";

/** Edges that mostly lead to a later node, with some ways back and one loop of two. */
function tangle(count, seed) {
  let state = seed;
  const random = (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const pairs = new Map([["1 0", [1, 0]]]);
  for (let to = 1; to < count; to++) {
    const from = Math.max(to > 1 ? 1 : 0, to - 1 - random(8));
    pairs.set(`${from} ${to}`, [from, to]);
    const other = Math.min(count - 1, Math.max(2, to - 6 + random(12)));
    if (to > 1 && random(3) === 0) pairs.set(`${to} ${other}`, [to, other]);
  }
  const edges = [...pairs.values()].map(([from, to]) => ({ from, to, is_back: to <= from }));
  return { nodes: Array(count).fill({}), edges, loops: [{ nodes: [0, 1] }] };
}

test.each([
  [12, 1],
  [30, 2],
  [200, 3],
])("of %i nodes none covers another, and no edge runs through one", (count, seed) => {
  const shape = tangle(count, seed);
  const { nodes, edges } = layOut(shape);
  expect(nodes.filter((box) => nodes.some((other) => other !== box && overlaps(box, other)))).toEqual([]);
  edges.forEach((points, index) => {
    const { from, to } = shape.edges[index];
    expect(overlaps(around([points[0]], 1), nodes[from])).toBe(true);
    expect(overlaps(around([points.at(-1)], 1), nodes[to])).toBe(true);
    const stretches = points.slice(1).map((point, at) => around([points[at], point]));
    expect(stretches.filter(({ width, height }) => !(width === 0 || height === 0))).toEqual([]);
    expect(stretches.filter((stretch) => nodes.some((box) => overlaps(stretch, box)))).toEqual([]);
  });
});

test("a loop of two stands side by side in its frame", () => {
  const { nodes, loops } = layOut(tangle(3, 1));
  expect(nodes[0].y).toBe(nodes[1].y);
  expect(nodes.map((box) => overlaps(box, loops[0]))).toEqual([true, true, false]);
});

test("a subgraph's nodes lie in its frame, and what follows it leaves from the frame", () => {
  const parents = [null, null, 1, 1, 1, null, null];
  const pairs = ["01", "12", "23", "24", "15", "06", "65"];
  const edges = pairs.map(([from, to]) => ({ from: Number(from), to: Number(to), is_back: false }));
  const layout = layOut({ nodes: parents.map((parent) => ({ parent })), edges, loops: [] });
  const [{ frame }] = layout.groups;
  expect(layout.nodes.map((box) => overlaps(box, frame))).toEqual([false, true, true, true, true, false, false]);
  expect(layout.edges[4][0].y).toBe(frame.y + frame.height);
});
