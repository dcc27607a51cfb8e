import type { Excerpt } from "../bindings/Excerpt";

const TOKEN = /\s*("[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:]+)/y;

/** Reads valid JSON. Unlike `JSON.parse`, it keeps every digit of a number and the order of keys. */
export function readJson(json: string): Excerpt {
  TOKEN.lastIndex = 0;
  const take = () => {
    const token = TOKEN.exec(json)?.[1];
    if (token === undefined) throw new Error("This JSON ends too soon.");
    return token;
  };
  const read = (token: string, key: string | null): Excerpt => {
    const leaf = { key, children: [], size: 0, next: null };
    if (token.startsWith('"')) return { ...leaf, shape: "text", text: JSON.parse(token) };
    if (token !== "{" && token !== "[") return { ...leaf, shape: "literal", text: token };
    const children: Excerpt[] = [];
    for (let next = take(); next !== "}" && next !== "]"; next = take()) {
      if (next === ",") continue;
      if (token === "[") children.push(read(next, null));
      else if (take() === ":") children.push(read(take(), JSON.parse(next)));
    }
    return { ...leaf, shape: token === "{" ? "object" : "list", text: "", children, size: children.length };
  };
  return read(take(), null);
}

/** The JSON of an excerpt that is whole. */
export function writeJson({ shape, text, children }: Excerpt): string {
  if (shape === "text") return JSON.stringify(text);
  if (shape === "literal") return text;
  const members = children.map(
    (child) => (child.key === null ? "" : `${JSON.stringify(child.key)}:`) + writeJson(child),
  );
  return shape === "list" ? `[${members}]` : `{${members}}`;
}
