// Places nodes and routes edges at right angles. Each edge has its own ports, and its own track between two rows.

import { around, type Box, NODE, overlaps, type Point } from "./geometry";
import { groupsOf, leftBy } from "./groups";
import { item } from "./item";
import { type Ranks, rank, type Shape } from "./ranks";

export interface Layout {
  nodes: Box[];
  /** From the source to the target. */
  edges: Point[][];
  /** Null where a frame would take in a node that is not part of the loop. */
  loops: (Box | null)[];
  /** The frame of each node that others ran inside, unless it would take in a stranger. */
  groups: { head: number; frame: Box }[];
  bounds: Box;
}

const GAP = 44;
const TRACK = 7;
const PORT = 30;
const LOOP_MARGIN = 20;
const GROUP_MARGIN = 12;
const LABEL_ROOM = 14;
const SELF_LOOP = 20;

/** The part of an edge between one row and the next. */
interface Hop {
  top: number;
  bottom: number;
  track: number;
}

interface Route {
  upper: number;
  lower: number;
  hops: Hop[];
}

export function layOut(drawn: Shape): Layout {
  // What follows a subgraph is laid out as if it followed the last nodes within it.
  const groups = groupsOf(drawn);
  const left = drawn.edges.map((edge) => leftBy(groups, edge));
  const shape = {
    ...drawn,
    edges: drawn.edges.map((edge, at) => ({ ...edge, from: left[at]?.ends.at(-1) ?? edge.from })),
  };
  const above = drawn.edges.flatMap(
    ({ to }, at) => left[at]?.ends.slice(0, -1).map((end): [number, number] => [end, to]) ?? [],
  );
  const ranks = rank(shape, above);
  const routes = shape.edges.map((edge, index) => route(edge, ranks, item(ranks.passes, index)));
  const descending = routes.filter(({ hops }) => hops.length);
  spreadPorts(descending, ranks);

  const rowCount = Math.max(...ranks.nodes.map(({ row }) => row)) + 1;
  const gaps = Array.from({ length: rowCount }, () => ({ hops: [] as Hop[], above: 0, below: 0, label: 0 }));
  routes.forEach(({ upper, hops }, edge) => {
    const { row } = item(ranks.nodes, upper);
    for (const [offset, hop] of hops.entries()) item(gaps, row + offset).hops.push(hop);
    if (hops.length && item(shape.edges, edge).hasLabel) item(gaps, row).label = LABEL_ROOM;
  });
  for (const { nodes } of shape.loops) {
    const rows = nodes.map((node) => item(ranks.nodes, node).row);
    const [first, last] = [Math.min(...rows), Math.max(...rows)];
    if (first > 0) item(gaps, first - 1).below = LOOP_MARGIN - 4;
    item(gaps, last).above = LOOP_MARGIN + 4;
  }

  for (const { members } of groups) {
    const rows = members.map((node) => item(ranks.nodes, node).row);
    if (Math.min(...rows) > 0) item(gaps, Math.min(...rows) - 1).below += GROUP_MARGIN;
    item(gaps, Math.max(...rows)).above += GROUP_MARGIN;
  }

  let y = 0;
  const rows = gaps.map(({ hops, above, below, label }) => {
    const tracks = assignTracks(hops);
    const room = GAP + label + TRACK * Math.max(0, tracks - 2);
    const top = y;
    const firstTrack = top + NODE.height + above + (room - TRACK * (tracks - 1)) / 2 - 3;
    y += NODE.height + above + room + below;
    return { top, firstTrack };
  });

  const nodes = ranks.nodes.map(({ row, x }) => ({ x: x - NODE.width / 2, y: item(rows, row).top, ...NODE }));
  const edges = routes.map(({ upper, lower, hops }, index) => {
    const { from, to } = item(shape.edges, index);
    if (!hops.length) return alongRow(item(nodes, from), item(nodes, to));
    const turns = hops.flatMap(({ top, bottom, track }, offset) => {
      const y = item(rows, item(ranks.nodes, upper).row + offset).firstTrack + track * TRACK;
      return top === bottom ? [] : [top, bottom].map((x) => ({ x, y }));
    });
    const start = { x: item(hops, 0).top, y: item(nodes, upper).y + NODE.height };
    const points = [start, ...turns, { x: item(hops, -1).bottom, y: item(nodes, lower).y }];
    return upper === from ? points : points.reverse();
  });
  const loops = shape.loops.map((loop) => {
    const members = new Set(loop.nodes);
    const inside = edges.filter(
      (_, at) => members.has(item(shape.edges, at).from) && members.has(item(shape.edges, at).to),
    );
    const frame = around([
      around(
        loop.nodes.map((node) => item(nodes, node)),
        LOOP_MARGIN,
      ),
      around(inside.flat(), 10),
    ]);
    return nodes.some((box, node) => !members.has(node) && overlaps(box, frame)) ? null : frame;
  });
  const frames: Layout["groups"] = [];
  for (const { head, members } of groups) {
    const innerLoops = loops.filter((_, at) => item(shape.loops, at).nodes.every((node) => members.includes(node)));
    const innerFrames = frames.filter((inner) => members.includes(inner.head)).map(({ frame }) => frame);
    const within = [...members.map((node) => item(nodes, node)), ...innerLoops.filter((box) => !!box), ...innerFrames];
    const frame = around(within, GROUP_MARGIN);
    if (nodes.some((box, node) => !members.includes(node) && overlaps(box, frame))) continue;
    frames.push({ head, frame });
    left.forEach((group, at) => {
      if (group?.head === head) edges[at] = downFrom(frame.y + frame.height, item(edges, at));
    });
  }
  const boxes = [...nodes, ...loops.filter((box) => !!box), ...frames.map(({ frame }) => frame)];
  return { nodes, edges, loops, groups: frames.reverse(), bounds: around([...boxes, ...edges.flat()], 16) };
}

/** The part of a line that goes down from a height. */
function downFrom(y: number, points: Point[]): Point[] {
  const below = points.findIndex((point) => point.y > y);
  return below > 0 ? [{ x: item(points, below).x, y }, ...points.slice(below)] : points;
}

function route({ from, to }: Shape["edges"][number], ranks: Ranks, passes: number[]): Route {
  const [upper, lower] = item(ranks.nodes, from).row <= item(ranks.nodes, to).row ? [from, to] : [to, from];
  const length = item(ranks.nodes, lower).row - item(ranks.nodes, upper).row;
  const xAt = (step: number) =>
    step === 0 ? item(ranks.nodes, upper).x : step === length ? item(ranks.nodes, lower).x : item(passes, step - 1);
  const hops = Array.from({ length }, (_, step) => ({ top: xAt(step), bottom: xAt(step + 1), track: 0 }));
  return { upper, lower, hops };
}

/** Shares out each node's sides among its edges, in the order in which they head off. */
function spreadPorts(routes: Route[], ranks: Ranks) {
  for (const [end, near, far] of [["upper", "top", "bottom"] as const, ["lower", "bottom", "top"] as const]) {
    const sides = ranks.nodes.map((): Hop[] => []);
    for (const route of routes) item(sides, route[end]).push(item(route.hops, end === "upper" ? 0 : -1));
    sides.forEach((hops, node) => {
      const step = Math.min(PORT, (NODE.width - 28) / hops.length);
      hops.sort((one, other) => one[far] - other[far]);
      hops.forEach((hop, port) => {
        hop[near] = item(ranks.nodes, node).x + (port - (hops.length - 1) / 2) * step;
        // A node's only edge comes in straight wherever it can.
        if (hops.length === 1 && Math.abs(hop[far] - hop[near]) < NODE.width / 2 - 20) hop[near] = hop[far];
      });
    });
  }
}

/** Hops that overlap get different tracks, in the order that keeps a fan from crossing itself. Returns how many. */
function assignTracks(hops: Hop[]): number {
  const heading = (hop: Hop) => Math.sign(hop.bottom - hop.top);
  const turning = hops.filter(heading);
  turning.sort((one, other) => heading(one) - heading(other) || heading(one) * (other.top - one.top));
  const span = (hop: Hop) => [Math.min(hop.top, hop.bottom) - 4, Math.max(hop.top, hop.bottom) + 4] as const;
  turning.forEach((hop, index) => {
    const [left, right] = span(hop);
    for (const other of turning.slice(0, index)) {
      const [otherLeft, otherRight] = span(other);
      if (left < otherRight && otherLeft < right) hop.track = Math.max(hop.track, other.track + 1);
    }
  });
  return Math.max(0, ...turning.map(({ track }) => track)) + 1;
}

/** Between the two nodes of a loop, or from a node to itself. */
function alongRow(from: Box, to: Box): Point[] {
  const middle = from.y + NODE.height / 2;
  const right = from.x + NODE.width;
  if (from === to) {
    const [out, above, below] = [right + SELF_LOOP, middle - 12, middle + 12];
    return [
      { x: right, y: above },
      { x: out, y: above },
      { x: out, y: below },
      { x: right, y: below },
    ];
  }
  const [xs, y] = from.x < to.x ? [[right, to.x], middle - 11] : [[from.x, to.x + NODE.width], middle + 13];
  return xs.map((x) => ({ x, y }));
}
