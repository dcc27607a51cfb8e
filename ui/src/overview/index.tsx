import { ChartColumn, ChevronDown } from "lucide-react";
import { useAnswer } from "../bridge/api";
import { useRunFilter } from "../bridge/library";
import { Button, Failure, Menu, Toolbar } from "../components";
import { formatCost, formatCount, formatDuration, formatPercent, formatRoundCost, plural } from "../format";
import { NoRuns } from "../review/NoRuns";
import { openPattern, PatternName } from "../review/Patterns";
import { useCommands } from "../state/commands";
import { useParam } from "../state/view";
import { Chart, type Measure } from "./Chart";
import { roundUp, roundUpDuration } from "./scale";
import { periodName, splitName } from "./series";
import { Failures, Outliers, SeriesTable } from "./tables";
import "./overview.css";

const MOST_PATTERNS = 8;
const dollars = { format: formatCost, formatTick: formatRoundCost, top: roundUp };
const MEASURES: Measure[] = [
  { title: "Cost", value: (runs) => runs.cost_usd, ...dollars, stacked: true },
  { title: "Cost for each success", value: (runs) => runs.cost_per_success_usd, ...dollars },
  { title: "Success", value: (runs) => runs.success_rate, format: formatPercent, top: () => 1 },
  { title: "Median duration", value: (runs) => runs.median_duration_ms, format: formatDuration, top: roundUpDuration },
];

/** The Overview, across the filtered runs. */
export function OverviewView() {
  const filter = useRunFilter();
  const [split, setSplit] = useParam<string | null>("overviewSplit", null);
  const { data: overview, error } = useAnswer("review.overview", filter === undefined ? null : { filter, split }, {
    keep: true,
  });
  const splits = (overview?.splits ?? []).map((key) => ({
    label: key.startsWith("labels.") ? `Label ${splitName(key)}` : key === "name" ? "Run name" : "Model",
    title: `Split by ${splitName(key)}`,
    checked: key === overview?.split,
    run: () => setSplit(key),
  }));
  useCommands(splits);

  if (error) return <Failure error={error} />;
  if (!overview || filter === undefined) return null;
  const { total, untimed_runs } = overview;
  if (total.runs === 0) return <NoRuns icon={ChartColumn} />;
  const totals = {
    [total.runs === 1 ? "run" : "runs"]: formatCount(total.runs),
    succeeded: formatPercent(total.success_rate),
    "in all": formatCost(total.cost_usd, total.unpriced_calls),
    "for each success": formatCost(total.cost_per_success_usd, total.succeeded && total.unpriced_calls),
    "of the time waiting": formatPercent(total.waiting_share),
  };
  return (
    <div className="overview">
      <Toolbar>
        <Menu entries={splits}>
          <Button small>
            Split by {splitName(overview.split)}
            <ChevronDown />
          </Button>
        </Menu>
      </Toolbar>
      <div className="overview-totals">
        {Object.entries(totals).map(([name, value]) => (
          <p key={name} className="muted">
            <b className="num">{value}</b> {name}
          </p>
        ))}
      </div>
      <SeriesTable overview={overview} filter={filter} />
      <div className="overview-charts">
        {MEASURES.map((measure) => (
          <Chart key={measure.title} overview={overview} measure={measure} filter={filter} />
        ))}
      </div>
      <p className="muted small">
        Runs count in the {periodName(overview)} in which they started. Every bar and point opens its runs.
        {untimed_runs > 0 && ` The charts leave out ${plural(untimed_runs, "run")} with no times.`}
        {total.unpriced_calls > 0 && ` Costs leave out ${plural(total.unpriced_calls, "call")} with no known price.`}
      </p>
      <div className="overview-lists">
        <Outliers overview={overview} />
        <Failures filter={filter} />
        <PatternList filter={filter} />
      </div>
    </div>
  );
}

function PatternList({ filter }: { filter: string }) {
  const { data } = useAnswer("review.patterns", { filter }, { keep: true });
  return (
    <section className="card overview-list" aria-label="Patterns">
      <h2>Patterns</h2>
      {data?.length === 0 && <p className="muted">No tag or finding has reached three runs.</p>}
      {data?.slice(0, MOST_PATTERNS).map((pattern) => (
        <button
          key={`${pattern.kind} ${pattern.pattern}`}
          type="button"
          className="row"
          onClick={() => openPattern(pattern)}
        >
          <PatternName pattern={pattern} />
        </button>
      ))}
    </section>
  );
}
