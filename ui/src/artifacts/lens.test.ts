import { expect, test } from "vitest";
import { moved, WHOLE } from "./lens";

test("a lens stays on its picture", () => {
  expect(moved({ scale: 0.5, x: 0, y: 1 })).toEqual(WHOLE);
  expect(moved({ scale: 4, x: -1, y: 2 })).toEqual({ scale: 4, x: 0.125, y: 0.875 });
});
