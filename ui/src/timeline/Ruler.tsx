import { FoldHorizontal } from "lucide-react";
import type { IdleGap } from "../bindings/IdleGap";
import { formatDuration, formatOffset } from "../format";
import { type Axis, clamp } from "./axis";

const LABEL_ROOM = 76;
const ICON_ROOM = 16;
const TICK_MARGIN = 20;

function bands(axis: Axis) {
  const edge = (ms: number) => clamp(axis.x(ms), -TICK_MARGIN, axis.width + TICK_MARGIN);
  const all = axis.gaps.map((gap) => ({ gap, left: edge(gap.from_ms), width: edge(gap.to_ms) - edge(gap.from_ms) }));
  return all.filter(({ width }) => width > 0);
}

/** The times above the waterfall, with a button on each folded gap. */
export function Ruler({ axis, onOpen }: { axis: Axis; onOpen: (gap: IdleGap) => void }) {
  const { times, decimals } = axis.ticks();
  const buttons = bands(axis).filter(({ width }) => width >= ICON_ROOM);
  const isClear = (x: number) =>
    buttons.every(({ left, width }) => x < left - TICK_MARGIN || x > left + width + TICK_MARGIN);
  return (
    <>
      {times
        .filter((ms) => isClear(axis.x(ms)))
        .map((ms) => (
          <span key={ms} className="tick num small" style={{ left: axis.x(ms) }}>
            {formatOffset(ms, decimals)}
          </span>
        ))}
      {buttons.map(({ gap, left, width }) => {
        const length = formatDuration(gap.to_ms - gap.from_ms);
        const label = `Open ${length} of folded idle time`;
        return (
          <button
            key={gap.from_ms}
            type="button"
            className="gap-button num small"
            style={{ left, width }}
            title={label}
            aria-label={label}
            onClick={() => onOpen(gap)}
          >
            {(width >= LABEL_ROOM || width < LABEL_ROOM - ICON_ROOM - 6) && <FoldHorizontal />}
            {width >= LABEL_ROOM - ICON_ROOM - 6 && length}
          </button>
        );
      })}
    </>
  );
}

/** The lines and folded gaps behind the rows. */
export function Grid({ axis, showsTicks }: { axis: Axis; showsTicks: boolean }) {
  return (
    <div className="timeline-grid" aria-hidden>
      <div>
        {showsTicks && axis.ticks().times.map((ms) => <i key={ms} style={{ left: Math.round(axis.x(ms)) }} />)}
        {bands(axis).map(({ gap, left, width }) => (
          <b key={gap.from_ms} style={{ left, width }} />
        ))}
      </div>
    </div>
  );
}
