import { expect, test } from "vitest";
import {
  formatCost,
  formatDuration,
  formatOffset,
  formatPercent,
  formatRatio,
  formatRoundCost,
  utcTimes,
} from "./format";

test("durations round into the next unit", () => {
  const durations = [0, 999, 59_949, 59_950, 3_599_600, 90_000_000, null];
  expect(durations.map(formatDuration)).toEqual(["0ms", "999ms", "59.9s", "1m 00s", "1h 00m", "1d 1h", "–"]);
  expect([formatOffset(59_960, 1), formatOffset(3_905_000)]).toEqual(["1:00.0", "1:05:05"]);
});

test("nothing unpriced or tiny reads as free", () => {
  expect([formatCost(null, 2), formatCost(0.2, 1), formatCost(1e-6), formatCost(null)]).toEqual([
    "unpriced",
    "$0.200+",
    "<$0.0001",
    "–",
  ]);
});

test("dollars cannot be taken for thousands", () => {
  expect([0.9996, 4.8, 1234.5].map((usd) => formatCost(usd))).toEqual(["$1.00", "$4.80", "$1,234.50"]);
});

test("small sums that differ read differently", () => {
  expect([0.001, 0.0015, 0.0099, 0.012].map((usd) => formatCost(usd))).toEqual([
    "$0.0010",
    "$0.0015",
    "$0.0099",
    "$0.012",
  ]);
  expect([0.02, 2.54].map(formatRatio)).toEqual(["0.02×", "2.5×"]);
});

test("an axis shows no idle zeros", () => {
  expect([0, 0.0015, 0.1 * 3, 7.5, 1000].map(formatRoundCost)).toEqual(["$0", "$0.0015", "$0.30", "$7.50", "$1,000"]);
});

test("a share is never rounded to none or to all", () => {
  const shares = [0, 0.001, 0.005, 0.994, 0.9998, 1, 1.002, null];
  expect(shares.map(formatPercent)).toEqual(["0%", "<1%", "1%", "99%", ">99%", "100%", ">100%", "–"]);
});

test("midnight is hour zero", () => {
  expect(utcTimes.precise("2026-03-02T00:00:22.400Z")).toBe("00:00:22.400");
});
