import { expect, test } from "vitest";
import { readJson, writeJson } from "./excerpt";

test("digits, the order of keys and repeated keys all survive", () => {
  const json = '{"b":[123456789012345678901234567890,1.50,null,{}],"2":"a \\"quoted\\" }","1":[],"b":true}';
  expect(writeJson(readJson(json))).toBe(json);
  expect(writeJson(readJson(' { "a" : [ 1 ,\n2 ] } '))).toBe('{"a":[1,2]}');
});
