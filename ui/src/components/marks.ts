export interface Marks {
  /** What the user is searching for. */
  found?: string;
  /** Words that a finding doubts. */
  claim?: string | null;
}

interface Piece {
  at: number;
  text: string;
  mark?: keyof Marks;
}

const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function splitAtMarks(text: string, { found, claim }: Marks): Piece[] {
  const wanted = [found, claim].flatMap((words) => (words ? [literally(words)] : []));
  if (wanted.length === 0) return [{ at: 0, text }];
  let at = 0;
  return text.split(new RegExp(`(${wanted.join("|")})`, "i")).map((part, index) => {
    const kind = part.toLowerCase() === claim?.toLowerCase() ? "claim" : "found";
    at += part.length;
    return { at: at - part.length, text: part, mark: index % 2 ? kind : undefined };
  });
}

/** The part of rehype's tree that marking needs. */
interface Node {
  type: string;
  value?: string;
  tagName?: string;
  properties?: object;
  children?: Node[];
}

/** A rehype plugin that wraps the marked words in `<mark>`. */
export function rehypeMarks(marks: Marks) {
  function marked(node: Node): Node[] {
    node.children &&= node.children.flatMap(marked);
    if (node.type !== "text") return [node];
    return splitAtMarks(node.value ?? "", marks).map(({ text, mark }) => {
      const plain = { type: "text", value: text };
      return mark
        ? { type: "element", tagName: "mark", properties: { className: `mark-${mark}` }, children: [plain] }
        : plain;
    });
  }
  return (tree: Node) => void marked(tree);
}
