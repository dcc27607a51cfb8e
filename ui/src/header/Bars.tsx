import type { RunRow } from "../bindings/RunRow";
import { useAnswer } from "../bridge/api";
import {
  formatCompact,
  formatCost,
  formatDuration,
  formatPercent,
  formatRoundCost,
  plural,
  sentenceCase,
  utcTimes,
} from "../format";
import { search } from "../runs/list";
import { showCategory } from "../search/CategoryChips";
import { go } from "../state/view";

const PARTS = ["model", "tool", "approval", "auth", "user", "other"] as const;

const showAllEvents = () => go({ view: "events", filter: "", params: { category: null, eventsOf: "run" } });

export function TimeBar({ run }: { run: RunRow }) {
  const split = run.time_ms;
  if (!split) {
    return (
      <div className="time-split muted">
        <button type="button" onClick={showAllEvents}>
          {plural(run.events, "event")} in order. This log records no times.
        </button>
      </div>
    );
  }
  const parts = PARTS.filter((part) => split[part] > 0);
  return (
    <div className="time-split">
      <div className="split-bar" aria-hidden>
        {parts.map((part) => (
          <i key={part} className={`fill fill-${part}`} style={{ flexGrow: split[part] }} />
        ))}
      </div>
      <div className="bar-legend num">
        <button type="button" title={`Show its ${plural(run.events, "event")}`} onClick={showAllEvents}>
          <b>{formatDuration(run.duration_ms)}</b>
        </button>
        {parts.map((part) => (
          <button
            key={part}
            type="button"
            title={part === "other" ? "Time in which no call was open" : `Show the ${part} calls`}
            onClick={() => (part === "other" ? showAllEvents() : showCategory(part))}
          >
            <i className={`swatch fill fill-${part}`} />
            <span className="soft">{sentenceCase(part)}</span> {formatDuration(split[part])}
          </button>
        ))}
      </div>
    </div>
  );
}

function showCalls(filter: string) {
  go({ view: "timeline" }, { replace: true });
  search(filter);
}

function PriceAge() {
  const { data: table } = useAnswer("sources.prices", {});
  if (!table) return null;
  const title = `The built-in prices were checked on ${utcTimes.date(table.checked_on)}. A cost that the log states, or your own price, goes before them.`;
  return (
    <span className="muted" title={title}>
      prices {plural(table.age_days, "day")} old
    </span>
  );
}

export function CostBar({ run }: { run: RunRow }) {
  const {
    cost_usd: cost,
    budget_usd: budget,
    stated_cost_usd: stated,
    unpriced_calls: unpriced,
    input_tokens: input,
    output_tokens: output,
  } = run;
  if (cost === null && unpriced === 0) return null;
  const share = cost !== null && budget ? cost / budget : null;
  return (
    <div className="cost-split num">
      {share !== null && (
        <div className="budget-bar" data-over={share > 1 || undefined} aria-hidden>
          <i style={{ width: `${Math.min(1, share) * 100}%` }} />
          {share > 1 && <b style={{ left: `${100 / share}%` }} />}
        </div>
      )}
      <div className="bar-legend">
        {cost !== null && (
          <button type="button" title="Show the calls that cost something" onClick={() => showCalls("cost_usd>0")}>
            <b>{formatCost(cost, unpriced)}</b>
            {budget !== null && <span className="muted">of {formatRoundCost(budget)} budget</span>}
          </button>
        )}
        {share !== null ? (
          <span className={`push ${share > 1 ? "text-error" : "soft"}`}>
            {formatPercent(share)}
            {unpriced > 0 && "+"}
          </span>
        ) : (
          input !== null && (
            <button
              type="button"
              className="muted"
              title="Tokens in and out. Show the model calls"
              onClick={() => showCategory("model")}
            >
              {formatCompact(input)} in · {formatCompact(output ?? 0)} out
            </button>
          )
        )}
        {unpriced > 0 && (
          <button type="button" className="text-warning" onClick={() => showCalls("kind:model unpriced_calls>0")}>
            {plural(unpriced, "unpriced call")}
          </button>
        )}
        {stated !== null && <span className="text-warning">The log says {formatCost(stated)}</span>}
        {cost !== null && <PriceAge />}
      </div>
    </div>
  );
}
