import { memo, type PointerEvent, useRef } from "react";
import type { Minimap as MinimapData } from "../bindings/Minimap";
import { useRunRow, useTimes } from "../bridge/library";
import { plural } from "../format";
import { clamp, type Span } from "./axis";
import { followDrag } from "./drag";

const LANES: Record<string, number> = { model: 0, approval: 2, auth: 2, user: 2 };

interface MinimapProps {
  runId: string;
  whole: MinimapData;
  span: Span;
  onChange: (from: number, to: number) => void;
  /** A click or a drag has ended, with this time at the left of the view. */
  onSettle: (at: number) => void;
}

/** The whole run to scale. It is for the pointer: the keys zoom and pan without it. */
export function Minimap({ runId, whole, span: [from, to], onChange, onSettle }: MinimapProps) {
  const run = useRunRow(runId);
  const times = useTimes();
  const strip = useRef<HTMLDivElement>(null);
  const length = Math.max(whole.length_ms, 1);

  function onPointerDown(press: PointerEvent) {
    const box = strip.current?.getBoundingClientRect();
    if (!box) return;
    const toMs = (pixels: number) => (pixels / box.width) * length;
    const pressed = clamp(toMs(press.clientX - box.left), 0, length);
    const part = (press.target as HTMLElement).dataset.part;
    let start = from;
    const show = (a: number, b: number) => {
      start = clamp(Math.min(a, b), 0, length);
      onChange(start, clamp(Math.max(a, b), 0, length));
    };
    const slide = (by: number) => {
      const allowed = clamp(by, -from, length - to);
      show(from + allowed, to + allowed);
    };
    const onMove = (dx: number) => {
      if (part === "from") show(from + toMs(dx), to);
      else if (part === "to") show(from, to + toMs(dx));
      else if (part === "window" && to - from < length) slide(toMs(dx));
      else show(pressed, pressed + toMs(dx));
    };
    followDrag(press, onMove, (moved) => {
      if (!moved) slide(pressed - (from + to) / 2);
      onSettle(moved ? start : pressed);
    });
  }

  return (
    <div className="minimap">
      <div className="minimap-title">
        <div>{whole.is_timed ? "Whole run, to scale" : "Whole run, in order"}</div>
        <div className="small muted num clip">
          {run?.started_at && `${times.clock(run.started_at)} to ${times.clock(run.ended_at)} · `}
          {plural(whole.calls, "call")}
        </div>
      </div>
      <div ref={strip} className="minimap-strip" aria-hidden onPointerDown={onPointerDown}>
        <Lanes whole={whole} />
        <div
          className="minimap-window"
          data-part="window"
          style={{ left: `${(from / length) * 100}%`, width: `${((to - from) / length) * 100}%` }}
        >
          <i data-part="from" />
          <i data-part="to" />
        </div>
      </div>
    </div>
  );
}

const Lanes = memo(function Lanes({ whole }: { whole: MinimapData }) {
  const share = (ms: number) => `${(ms / Math.max(whole.length_ms, 1)) * 100}%`;
  return whole.lanes.flatMap(({ kind, failed, buckets }) =>
    buckets.map(([from, to]) => (
      <i
        key={`${kind} ${failed} ${from}`}
        className={`minimap-bucket fill fill-${kind}`}
        data-status={failed ? "failed" : undefined}
        style={{ left: share(from), width: share(to - from), top: 7 + 11 * (LANES[kind] ?? 1) }}
      />
    )),
  );
});
