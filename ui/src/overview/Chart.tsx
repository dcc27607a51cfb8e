import { type KeyboardEvent, useState } from "react";
import type { RunFigures } from "../bindings/RunFigures";
import type { RunsOverview } from "../bindings/RunsOverview";
import { useTimes } from "../bridge/library";
import { plural } from "../format";
import { openRuns, periodName, seriesLook, seriesName } from "./series";

export interface Measure {
  title: string;
  value: (figures: RunFigures) => number | null;
  format: (value: number, unpricedCalls?: number) => string;
  /** For the values on the axis, if they read otherwise. */
  formatTick?: (value: number) => string;
  /** The top of the axis, given the highest value. */
  top: (highest: number) => number;
  /** Only what adds up is drawn as stacked bars. */
  stacked?: boolean;
}

const LABELS_ACROSS = 4;

/** One measure over time. Every bar and point is a button; the chart is one stop for Tab, and the arrows move in it. */
export function Chart({ overview, measure, filter }: { overview: RunsOverview; measure: Measure; filter: string }) {
  const { periods, series, unit } = overview;
  const times = useTimes();
  const [pointed, setPointed] = useState<number | null>(null);
  const [focused, setFocused] = useState(0);
  const hasClock = unit === "minute" || unit === "hour";
  const when = (start?: string) =>
    hasClock
      ? `${times.day(start)} ${times.minute(start)}`
      : unit === "day" || unit === "week"
        ? times.day(start)
        : times.date(start).replace(unit === "year" ? /.* / : /^\D*\d+ /, "");
  const lasting = unit === "week" ? "week of " : overview.units_in_period > 1 ? `${periodName(overview)} from ` : "";

  const marks = periods.flatMap((start, period) => {
    let sum = 0;
    return series.flatMap((one, index) => {
      const figures = one.points[period];
      const value = figures && measure.value(figures);
      if (!figures || value == null) return [];
      const base = measure.stacked ? sum : 0;
      sum += value;
      const label = `${seriesName(one, overview)}, ${lasting}${when(start)}: ${measure.format(value, figures.unpriced_calls)}, ${plural(figures.runs, "run")}`;
      return [{ period, index, figures, value, base, label, look: seriesLook(one, index) }];
    });
  });
  const top = measure.top(Math.max(0, ...marks.map(({ base, value }) => base + value))) || 1;
  const x = (period: number) => (100 * (period + 0.5)) / periods.length;
  const y = (value: number) => (100 * value) / top;
  const every = Math.ceil(periods.length / LABELS_ACROSS);

  function onKeyDown(event: KeyboardEvent<HTMLButtonElement>) {
    const { previousElementSibling: before, nextElementSibling: after } = event.currentTarget;
    if (event.altKey || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
    event.preventDefault();
    const next = event.key === "ArrowLeft" ? before : after;
    if (next instanceof HTMLButtonElement) next.focus();
  }

  return (
    <section className="card overview-chart" aria-label={measure.title}>
      <div className="row">
        <h2 className="num">{measure.title}</h2>
        <span className="push soft clip">{pointed !== null && marks[pointed]?.label}</span>
      </div>
      {marks.length === 0 ? (
        <p className="overview-nothing muted">These runs record none.</p>
      ) : (
        <div className="overview-plot">
          {[0, top / 2, top].map((value) => (
            <div key={value} className="overview-tick" style={{ bottom: `${y(value)}%` }}>
              <span>{(measure.formatTick ?? measure.format)(value)}</span>
            </div>
          ))}
          {periods.map(
            (start, period) =>
              period % every === 0 && (
                <span key={start} className="overview-when" style={{ left: `${x(period)}%` }}>
                  {when(start)}
                </span>
              ),
          )}
          {!measure.stacked && (
            <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
              {series.map((one, index) => (
                <polyline
                  key={one.total.filter}
                  {...seriesLook(one, index)}
                  points={marks
                    .filter((mark) => mark.index === index)
                    .map(({ period, value }) => `${x(period)},${100 - y(value)}`)
                    .join(" ")}
                />
              ))}
            </svg>
          )}
          {marks.map(({ period, figures, value, base, label, look }, at) => (
            <button
              key={figures.filter}
              type="button"
              {...look}
              className={measure.stacked ? "overview-bar" : "overview-point"}
              style={{
                left: `${x(period)}%`,
                bottom: `${y(measure.stacked ? base : value)}%`,
                ...(measure.stacked && { width: `${76 / periods.length}%`, height: `${y(value)}%` }),
              }}
              aria-label={label}
              tabIndex={at === Math.min(focused, marks.length - 1) ? 0 : -1}
              onClick={() => openRuns(filter, figures)}
              onKeyDown={onKeyDown}
              onPointerEnter={() => setPointed(at)}
              onPointerLeave={() => setPointed(null)}
              onBlur={() => setPointed(null)}
              onFocus={() => {
                setFocused(at);
                setPointed(at);
              }}
            />
          ))}
        </div>
      )}
    </section>
  );
}
