import { expect, test } from "vitest";
import { progressOf } from "./progressOf";

test("the bar is not full while work goes on", () => {
  expect(progressOf({ done_bytes: 500, total_bytes: 2000 })).toEqual({ share: 0.25, words: "500 B of 2.0 kB" });
  expect(progressOf({ done_bytes: 2000, total_bytes: 2000 })).toEqual({ share: undefined, words: "Read. Analysing…" });
});
