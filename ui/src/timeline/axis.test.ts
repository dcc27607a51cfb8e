import { expect, test } from "vitest";
import { makeAxis } from "./axis";

const gaps = [{ from_ms: 40_000, to_ms: 280_000 }];
const axis = (span = null) => makeAxis(320_000, gaps, 20_000, span, 1000);

test("a folded gap takes its short length, and the rest is to scale", () => {
  expect([0, 40_000, 280_000, 320_000].map((ms) => Math.round(axis().x(ms)))).toEqual([0, 400, 600, 1000]);
  expect(axis().ticks().times).toEqual([0, 10, 20, 30, 40, 280, 290, 300, 310, 320].map((seconds) => seconds * 1000));
});

test("zooming keeps the time under the pointer, in a gap too", () => {
  for (const ms of [10_000, 100_000, 300_000]) {
    const x = axis().x(ms);
    expect(axis(axis().zoomed(3, x)).x(ms)).toBeCloseTo(x);
  }
});

test("panning stops at the run's ends, and zooming out gives the whole run", () => {
  const near = axis([0, 10_000]);
  expect(near.panned(-500)).toEqual([0, 10_000]);
  expect(near.panned(1e9)).toEqual([310_000, 320_000]);
  expect(near.zoomed(0.01)).toBeNull();
});

test("a run of one instant still has an axis", () => {
  expect(makeAxis(0, [], 0, null, 500).x(0)).toBe(0);
});
