import { useState } from "react";
import type { RunRow } from "../bindings/RunRow";
import { ask, useAnswer } from "../bridge/api";
import { useTimes } from "../bridge/library";
import { Dialog, StatusIcon } from "../components";
import { formatCost } from "../format";

export function RunPicker({
  runId,
  onPick,
  onClose,
}: {
  runId: string;
  onPick: (run: string) => void;
  onClose: () => void;
}) {
  const times = useTimes();
  const [filter, setFilter] = useState("");
  const { data: peers, error } = useAnswer("review.peers", { run_id: runId, filter }, { keep: true });
  function pick(run: RunRow | undefined) {
    if (!run) return;
    onPick(run.run_id);
    onClose();
  }
  // The list may still be that of what was typed a moment ago. It shows what is wrong with the filter, if anything is.
  const pickFirst = () =>
    ask("review.peers", { run_id: runId, filter }).then(
      ([first]) => pick(first),
      () => {},
    );
  return (
    <Dialog title={`Compare ${runId} with`} width={560} onClose={onClose}>
      <div className="stack">
        <input
          className="field"
          aria-label="Filter the runs"
          placeholder="A run's id, or a filter such as labels.prompt:v1"
          autoFocus
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && pickFirst()}
        />
        <div>
          {!peers?.length && <p className="muted">{error?.message ?? (peers && "No other run matches.")}</p>}
          {peers?.map((run) => (
            <button key={run.run_id} type="button" className="review-entry row" onClick={() => pick(run)}>
              <StatusIcon status={run.status} inferred={run.status_inferred} />
              <span className="clip">{run.name ?? run.run_id}</span>
              <span className="muted clip">{run.name && run.run_id}</span>
              <span className="push muted num">{times.day(run.started_at)}</span>
              <span className="review-figure num">{formatCost(run.cost_usd, run.unpriced_calls)}</span>
            </button>
          ))}
        </div>
      </div>
    </Dialog>
  );
}
