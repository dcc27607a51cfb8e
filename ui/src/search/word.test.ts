import { expect, test } from "vitest";
import { wordAt } from "./word";

const at = (marked) => wordAt(marked.replace("|", ""), marked.indexOf("|"));

test("the term at the caret is found past signs, brackets and quotes", () => {
  expect(at("a (-too|")).toEqual({ start: 4, end: 7, field: null, typed: "too" });
  expect(at('path:"my no|')).toEqual({ start: 0, end: 11, field: "path", typed: "my no" });
  expect(at("tool:se|arch b")).toEqual({ start: 0, end: 11, field: "tool", typed: "se" });
  expect(at("a |")).toEqual({ start: 2, end: 2, field: null, typed: "" });
});
