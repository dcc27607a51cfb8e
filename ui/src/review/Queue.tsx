import { Check, CircleCheck, FlaskConical, ListChecks, StickyNote } from "lucide-react";
import type { RunRow } from "../bindings/RunRow";
import type { SampleReason } from "../bindings/SampleReason";
import { act, useAnswer } from "../bridge/api";
import { Button, EmptyState, Failure, StatusIcon } from "../components";
import { saveAsTest } from "../findings";
import { formatCost, plural } from "../format";
import { useCommands } from "../state/commands";
import { go, select } from "../state/view";
import { onFirstClick } from "./clicks";
import { NoRuns } from "./NoRuns";
import { Steps } from "./Steps";

const REASONS: Record<SampleReason, string> = { expensive: "Most expensive", failed: "Failed", succeeded: "Succeeded" };

export function Queue({ runId, filter }: { runId: string | null; filter: string }) {
  const { data: queue, error } = useAnswer("review.queue", { filter }, { keep: true });
  const isReviewed = useAnswer("review.is_reviewed", runId === null ? null : { run_id: runId }).data;

  const entries = queue?.entries ?? [];
  const open = entries.filter(({ reviewed }) => !reviewed);
  const hasNamesake = ({ name }: RunRow) => name !== null && entries.filter(({ run }) => run.name === name).length > 1;
  const place = entries.findIndex(({ run }) => run.run_id === runId);
  const next = [...entries.slice(place + 1), ...entries].find(({ run, reviewed }) => !reviewed && run.run_id !== runId);

  async function toggleReviewed() {
    if (runId === null) return;
    const done = await act("review.set_reviewed", { run_id: runId, reviewed: !isReviewed });
    if (done !== undefined && !isReviewed && next) go({ run: next.run.run_id });
  }
  const showNotes = () => select({ run: true });
  useCommands([
    { title: "Mark reviewed, or take that back", keys: ["r"], group: "Review", disabled: !runId, run: toggleReviewed },
    {
      title: "Next run in the queue",
      keys: ["q"],
      group: "Review",
      disabled: !next,
      run: () => go({ run: next?.run.run_id }),
    },
    { title: "Notes on the run", keys: ["N"], group: "Review", disabled: !runId, run: showNotes },
  ]);

  if (error) return <Failure error={error} />;
  if (!queue) return null;
  if (queue.runs === 0) return <NoRuns icon={ListChecks} />;
  return (
    <>
      <section className="review-queue" aria-label="This week's sample">
        <div className="row">
          <h2>This week's sample</h2>
          <span className="muted clip" role="status">
            {entries.length > 0
              ? `${entries.length - open.length} of ${entries.length} reviewed · drawn from ${plural(queue.runs, "run")}`
              : "No priced or finished run is left to review."}
          </span>
          {entries.length > 0 && open.length === 0 && (
            <Button small className="push" onClick={() => act("review.draw_another", {})}>
              Draw another sample
            </Button>
          )}
        </div>
        {entries.length > 0 && (
          <div className="review-groups">
            {Object.entries(REASONS).map(([reason, title]) => (
              <div key={reason}>
                <h3 className="muted small">{title}</h3>
                {!entries.some(({ run }) => run.reason === reason) && <p className="muted">None is left.</p>}
                {entries.map(
                  ({ run, reviewed }) =>
                    run.reason === reason && (
                      <button
                        key={run.run_id}
                        type="button"
                        className="review-entry row"
                        aria-current={run.run_id === runId}
                        data-reviewed={reviewed || undefined}
                        title={run.run_id}
                        onClick={() => go({ run: run.run_id })}
                      >
                        {reviewed ? (
                          <Check role="img" aria-label="reviewed" />
                        ) : (
                          <StatusIcon status={run.status} inferred={run.status_inferred} />
                        )}
                        <span className="clip">{run.name ?? run.run_id}</span>
                        {hasNamesake(run) && <span className="review-entry-id muted clip">{run.run_id}</span>}
                        <span className="push muted num">{formatCost(run.cost_usd, run.unpriced_calls)}</span>
                      </button>
                    ),
                )}
              </div>
            ))}
          </div>
        )}
      </section>
      {runId === null ? (
        <EmptyState icon={ListChecks} title="Choose a run to review">
          Step through it with <kbd>j</kbd> and <kbd>k</kbd>, write a note with <kbd>n</kbd>, and mark it with{" "}
          <kbd>r</kbd>.
        </EmptyState>
      ) : (
        <>
          <div className="review-bar row">
            <h2 className="clip">Steps of {runId}</h2>
            <Button small className="push" icon={StickyNote} onClick={showNotes}>
              Run notes
            </Button>

            <Button small icon={FlaskConical} onClick={() => saveAsTest(runId)}>
              Save as test
            </Button>
            <Button
              small
              variant={isReviewed ? "plain" : "primary"}
              icon={isReviewed ? CircleCheck : Check}
              onClick={onFirstClick(toggleReviewed)}
            >
              {isReviewed ? "Reviewed" : "Mark reviewed"}
            </Button>
          </div>
          <Steps key={runId} runId={runId} />
        </>
      )}
    </>
  );
}
