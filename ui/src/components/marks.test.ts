import { expect, test } from "vitest";
import { splitAtMarks } from "./marks";

test("a search and a claim are marked in any letter case, and never read as patterns", () => {
  const pieces = splitAtMarks("All tests pass. f(x) and F(X)", { found: "f(x)", claim: "tests pass" });
  expect(pieces.map(({ text }) => text).join("")).toBe("All tests pass. f(x) and F(X)");
  expect(pieces.flatMap(({ text, mark }) => (mark ? [`${mark} ${text}`] : []))).toEqual([
    "claim tests pass",
    "found f(x)",
    "found F(X)",
  ]);
});
