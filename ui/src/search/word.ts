/** The term that is being typed at the caret. */
export interface Word {
  /** Where it starts, after any `-` or `(`. */
  start: number;
  end: number;
  /** Set once a `:` has been typed. */
  field: string | null;
  typed: string;
}

/** Quoted text, finished or not, belongs to its term. */
const TERM = /(?:"(?:[^"\\]|\\.?)*"?|[^\s()"])+/g;

export function wordAt(text: string, caret: number): Word {
  const match = [...text.matchAll(TERM)].find(({ index, 0: term }) => index <= caret && caret <= index + term.length);
  if (!match) return { start: caret, end: caret, field: null, typed: "" };
  const start = Math.min(caret, match.index + (match[0].startsWith("-") ? 1 : 0));
  const before = text.slice(start, caret);
  const [, field = null, value] = before.match(/^([^":]+):"?(.*?)"?$/) ?? [];
  return { start, end: match.index + match[0].length, field, typed: value ?? before };
}
