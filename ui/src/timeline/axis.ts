// The timeline's geometry. Times are milliseconds since the run's start; "drawn" times have the idle gaps folded.

import type { IdleGap } from "../bindings/IdleGap";

export type Span = [from: number, to: number];

const SHORTEST_SPAN_MS = 1;
const TICK_ROOM = 56;
const STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500]
  .concat([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].map((seconds) => seconds * 1000))
  .concat([1, 2, 3, 6, 12, 24].map((hours) => hours * 3_600_000));

export const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));

export function makeAxis(lengthMs: number, gaps: IdleGap[], foldedMs: number, inView: Span | null, width: number) {
  function toDrawn(ms: number) {
    const saved = ({ from_ms, to_ms }: IdleGap) =>
      clamp(ms - from_ms, 0, to_ms - from_ms) * (1 - foldedMs / (to_ms - from_ms));
    return gaps.reduce((drawn, gap) => drawn - saved(gap), ms);
  }

  function toReal(drawn: number) {
    let ms = drawn;
    for (const { from_ms, to_ms } of gaps) {
      if (ms <= from_ms) break;
      if (ms < from_ms + foldedMs) return from_ms + ((ms - from_ms) / foldedMs) * (to_ms - from_ms);
      ms += to_ms - from_ms - foldedMs;
    }
    return ms;
  }

  const span: Span = inView ?? [0, Math.max(lengthMs, SHORTEST_SPAN_MS)];
  const whole = toDrawn(Math.max(lengthMs, SHORTEST_SPAN_MS));
  const left = toDrawn(span[0]);
  const drawnSpan = toDrawn(span[1]) - left;
  const x = (ms: number) => ((toDrawn(ms) - left) / drawnSpan) * width;

  /** A span from a drawn start and length, kept inside the run. `null` is the whole run, however it grows. */
  function within(start: number, wanted: number): Span | null {
    const length = Math.max(wanted, SHORTEST_SPAN_MS);
    if (length >= whole * 0.999) return null;
    const from = clamp(start, 0, whole - length);
    return [toReal(from), toReal(from + length)];
  }

  function ticks() {
    const least = (drawnSpan / Math.max(width, 1)) * TICK_ROOM;
    const step = STEPS_MS.find((step) => step >= least) ?? Math.ceil(least / 86_400_000) * 86_400_000;
    const times: number[] = [];
    const starts = [0, ...gaps.map((gap) => gap.to_ms)];
    for (const [index, start] of starts.entries()) {
      const end = Math.min(span[1], gaps[index]?.from_ms ?? span[1]);
      for (let count = Math.ceil(Math.max(start, span[0]) / step); count * step <= end; count++) {
        const last = times.at(-1);
        if (last === undefined || x(count * step) - x(last) >= TICK_ROOM - 1) times.push(count * step);
      }
    }
    return { times, decimals: step >= 1000 ? 0 : step >= 100 ? 1 : step >= 10 ? 2 : 3 };
  }

  return {
    span,
    width,
    x,
    ticks,
    gaps,
    /** Keeps the time under `atX` where it is. */
    zoomed(factor: number, atX = width / 2) {
      const length = Math.max(drawnSpan / factor, SHORTEST_SPAN_MS);
      return within(left + (atX / width) * (drawnSpan - length), length);
    },
    panned: (pixels: number) => within(left + (pixels / width) * drawnSpan, drawnSpan),
    fitted(from: number, to: number, margin = 0.25) {
      const length = Math.max(toDrawn(to) - toDrawn(from), SHORTEST_SPAN_MS);
      return within(toDrawn(from) - length * margin, length * (1 + 2 * margin));
    },
  };
}

export type Axis = ReturnType<typeof makeAxis>;
