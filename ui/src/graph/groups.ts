// A subgraph: a node, and those that ran inside it. The node heads a frame around them all.

import { item } from "./item";
import type { Shape } from "./ranks";

export interface Group {
  head: number;
  /** The head, and all within it at any depth. */
  members: number[];
  /** Where the work within it ends. What follows the head follows these. */
  ends: number[];
  /** How many frames deep it is, itself included. */
  height: number;
}

/** The inner ones come first. */
export function groupsOf({ nodes, edges }: Shape): Group[] {
  const groups = new Map<number, Group>();
  nodes.forEach((_, node) => {
    let height = 1;
    for (let head = item(nodes, node).parent; head != null; head = item(nodes, head).parent, height++) {
      const group = groups.get(head) ?? { head, members: [head], ends: [], height };
      group.members.push(node);
      group.height = Math.max(group.height, height);
      groups.set(head, group);
    }
  });
  const inner = [...groups.values()].sort((one, other) => one.height - other.height);
  for (const group of inner) {
    const leadsOn = (node: number) => {
      const own = groups.get(node)?.members ?? [node];
      return edges.some(
        ({ from, to, is_back }) => from === node && !is_back && group.members.includes(to) && !own.includes(to),
      );
    };
    const children = group.members.filter((node) => item(nodes, node).parent === group.head);
    group.ends = children.filter((node) => !leadsOn(node)).flatMap((node) => groups.get(node)?.ends ?? [node]);
  }
  return inner;
}

/** The group whose frame an edge leaves from, if it goes on from a head to what lies outside. */
export const leftBy = (groups: Group[], { from, to, is_back }: Shape["edges"][number]) =>
  groups.find(({ head, members, ends }) => head === from && !is_back && !members.includes(to) && ends.length > 0);
