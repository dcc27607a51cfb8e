import { expect, test } from "vitest";
import { measure } from "./scrolling";

test("the end of a scaled scrollbar shows the last of ten million rows", () => {
  const list = measure({ count: 10_000_000, rowHeight: 28, headed: [], headingHeight: 0 }, 600);
  expect(list.shownHeight).toBeLessThan(33_554_428);
  const offset = Math.round((list.shownHeight - 600) * list.scale);
  expect(list.rowAt(offset + 599)).toBe(9_999_999);
});

test("headings push their rows down", () => {
  const list = measure({ count: 4, rowHeight: 50, headed: [0, 2], headingHeight: 20 }, 100);
  expect([0, 1, 2, 3].map(list.topOf)).toEqual([20, 70, 140, 190]);
  expect([0, 69, 70, 125].map(list.rowAt)).toEqual([0, 0, 1, 2]);
});
