import { Flag, FlaskConical, Repeat, Tag } from "lucide-react";
import type { Pattern } from "../bindings/Pattern";
import { useAnswer } from "../bridge/api";
import { useTimes } from "../bridge/library";
import { Button, EmptyState, Failure, StatusIcon } from "../components";
import { saveAsTest } from "../findings";
import { formatCost, plural, sentenceCase } from "../format";
import { go, useParam } from "../state/view";

const keyOf = ({ kind, pattern }: Pattern) => `${kind} ${pattern}`;

export const openPattern = (pattern: Pattern) =>
  go({ view: "review", params: { reviewTab: "patterns", reviewPattern: keyOf(pattern) } });

export function PatternName({ pattern: { kind, pattern, runs } }: { pattern: Pattern }) {
  const Icon = kind === "tag" ? Tag : Flag;
  return (
    <>
      <Icon className="muted" role="img" aria-label={kind} />
      <span className="link clip">{kind === "tag" ? pattern : sentenceCase(pattern)}</span>
      <span className="push muted num">{plural(runs, "run")}</span>
    </>
  );
}

export function Patterns({ filter }: { filter: string }) {
  const times = useTimes();
  const { data: patterns, error } = useAnswer("review.patterns", { filter }, { keep: true });
  const [chosen, choose] = useParam<string | null>("reviewPattern", null);
  const shown = patterns?.find((pattern) => keyOf(pattern) === chosen) ?? patterns?.[0];
  const { data: runs } = useAnswer(
    "review.pattern_runs",
    shown ? { filter, kind: shown.kind, pattern: shown.pattern } : null,
  );
  if (error) return <Failure error={error} />;
  if (!patterns) return null;
  if (!shown) {
    return (
      <EmptyState
        icon={Repeat}
        title="No pattern yet"
        actions={<Button onClick={() => go({ params: { reviewTab: "queue" } })}>Go to the queue</Button>}
      >
        A tag or a finding becomes a pattern when it reaches three{filter && " of the filtered"} runs. Review a few, and
        tag what went wrong.
      </EmptyState>
    );
  }
  return (
    <div className="review-patterns review-scroll">
      <section aria-label="Patterns">
        <h2 className="muted small">In three runs or more</h2>
        {patterns.map((pattern) => (
          <button
            key={keyOf(pattern)}
            type="button"
            className="review-entry row"
            aria-current={pattern === shown}
            onClick={() => choose(keyOf(pattern))}
          >
            <PatternName pattern={pattern} />
          </button>
        ))}
      </section>
      <section className="card" aria-label="Runs of the pattern">
        <h2>{shown.kind === "tag" ? shown.pattern : sentenceCase(shown.pattern)}</h2>
        <p className="muted">
          {runs && runs.length < shown.runs ? `The latest ${runs.length} of ` : "In "}
          {plural(shown.runs, "run")}. Save one as a test, to learn when it comes back.
        </p>
        {runs?.map((run) => (
          <div key={run.run_id} className="review-pattern-run row">
            <StatusIcon status={run.status} inferred={run.status_inferred} />
            <button
              type="button"
              className="link clip"
              onClick={() => go({ run: run.run_id, params: { reviewTab: "queue" } })}
            >
              {run.run_id}
            </button>
            <span className="muted clip">{run.name}</span>
            <span className="push muted num">{times.day(run.started_at)}</span>
            <span className="review-figure num">{formatCost(run.cost_usd, run.unpriced_calls)}</span>
            <Button small icon={FlaskConical} onClick={() => saveAsTest(run.run_id)}>
              Save as test
            </Button>
          </div>
        ))}
      </section>
    </div>
  );
}
