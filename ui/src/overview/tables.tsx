import type { RunFigures } from "../bindings/RunFigures";
import type { RunsOverview } from "../bindings/RunsOverview";
import { useAnswer } from "../bridge/api";
import { Chip } from "../components";
import { formatCost, formatCount, formatDuration, formatPercent, formatRatio, plural } from "../format";
import { go } from "../state/view";
import { openRuns, seriesLook, seriesName, splitName } from "./series";

const KINDS = ["model", "tool", "other", "approval", "auth", "user"] as const;

function TimeBar({ figures: { time_ms, waiting_share } }: { figures: RunFigures }) {
  const parts = KINDS.filter((kind) => time_ms[kind] > 0);
  const label = parts.map((kind) => `${kind} ${formatDuration(time_ms[kind])}`).join(", ");
  return (
    <span className="row">
      <span className="overview-time" role="img" aria-label={label || "No times"} title={label}>
        {parts.map((kind) => (
          <i key={kind} className={`fill fill-${kind}`} style={{ flexGrow: time_ms[kind] }} />
        ))}
      </span>
      <span className="num soft">{formatPercent(waiting_share)}</span>
    </span>
  );
}

/** Each series in figures. It is the legend of the charts too. */
export function SeriesTable({ overview, filter }: { overview: RunsOverview; filter: string }) {
  const first = overview.series[0]?.value;
  return (
    <div className="card overview-series">
      <table className="table">
        <thead>
          <tr>
            <th>By {splitName(overview.split)}</th>
            <th className="num">Runs</th>
            <th className="num">Succeeded</th>
            <th className="num">Cost</th>
            <th className="num">For each success</th>
            <th className="num">Median time</th>
            <th>Working and waiting</th>
          </tr>
        </thead>
        <tbody>
          {overview.series.map((series, index) => {
            const { total, cost_against_first: ratio } = series;
            return (
              <tr key={total.filter}>
                <td>
                  <button type="button" className="row link" onClick={() => openRuns(filter, total)}>
                    <i className="overview-point" {...seriesLook(series, index)} />
                    <span className="clip">{seriesName(series, overview)}</span>
                  </button>
                </td>
                <td className="num">{formatCount(total.runs)}</td>
                <td className="num">{formatPercent(total.success_rate)}</td>
                <td className="num">{formatCost(total.cost_usd, total.unpriced_calls)}</td>
                <td className="num">
                  {ratio !== null && overview.split !== "name" && (
                    <Chip tone={ratio >= 1.5 ? "warning" : "neutral"} title={`Against ${first}`}>
                      {formatRatio(ratio)}
                    </Chip>
                  )}{" "}
                  {formatCost(total.cost_per_success_usd, total.succeeded && total.unpriced_calls)}
                </td>
                <td className="num">{formatDuration(total.median_duration_ms)}</td>
                <td>
                  <TimeBar figures={total} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

export function Outliers({ overview: { outliers } }: { overview: RunsOverview }) {
  return (
    <section className="card overview-list" aria-label="Outliers">
      <h2>Outliers</h2>
      {outliers.length === 0 && <p className="muted">No run cost or took three times the median of its name.</p>}
      {outliers.map(({ run_id, name, measure, value, ratio }) => (
        <button
          key={`${measure} ${run_id}`}
          type="button"
          className="row"
          title={`Against the median of the runs named ${name}`}
          onClick={() => go({ run: run_id, view: "conversation" })}
        >
          <span className="link clip">{run_id}</span>
          <span className="push num">{measure === "cost" ? formatCost(value) : formatDuration(value)}</span>
          <span className="overview-ratio muted num">
            {formatRatio(ratio)} usual {measure === "cost" ? "cost" : "time"}
          </span>
        </button>
      ))}
    </section>
  );
}

export function Failures({ filter }: { filter: string }) {
  const { data, error } = useAnswer("review.failures", { filter }, { keep: true });
  return (
    <section className="card overview-list" aria-label="Failures by tool and class">
      <h2>Failures by tool and class</h2>
      {!data?.length && <p className="muted">{error?.message ?? (data ? "No tool call failed." : "Counting…")}</p>}
      {data?.map((group) => (
        <button
          key={group.filter}
          type="button"
          className="row"
          title={`${plural(group.calls, "call")} in ${plural(group.runs, "run")}`}
          onClick={() => openRuns(filter, group)}
        >
          <span className="clip">
            <span className="link">{group.tool ?? "Unnamed tool"}</span>{" "}
            <span className="muted">{group.error_class}</span>
          </span>
          <span className="overview-count push">
            <i style={{ width: `${(100 * group.calls) / (data[0]?.calls ?? 1)}%` }} />
          </span>
          <span className="num">{formatCount(group.calls)}</span>
        </button>
      ))}
    </section>
  );
}
