import type { ConversationRow } from "../bindings/ConversationRow";
import type { Step } from "../bindings/Step";
import { Marked, PathText } from "../components";
import { LineCounts, times, Verdict } from "../components/outcomes";
import { formatDuration, sentenceCase } from "../format";
import { Pictures } from "./Message";

const VERBS = { read: "Read", search: "Search", fetch: "Fetch", edit: "Edit", run: "Run", plan: "Plan" };

function verbOf({ action, check, name, call_kind }: Step) {
  if (check) return sentenceCase(check.check);
  return action === "other" || action === "check" ? (name ?? sentenceCase(call_kind)) : VERBS[action];
}

interface StepRowProps {
  row: ConversationRow;
  step: Step;
  found?: string;
  onOpen: () => void;
}

export function StepRow({ row, step, found, onOpen }: StepRowProps) {
  const { summary, action } = step;
  const isPath = action === "read" || action === "edit";
  return (
    <div className="step-body">
      <button type="button" className="step-line row" onClick={onOpen}>
        <span className="step-verb muted clip" title={step.name ?? undefined}>
          {verbOf(step)}
        </span>
        {summary && isPath && !found && <PathText className="mono" path={summary} />}
        {summary && !(isPath && !found) && (
          <span className={`step-summary clip ${action === "other" ? "" : "mono"}`} title={summary}>
            {action !== "plan" && <Marked text={summary} found={found} />}
          </span>
        )}
        <Outcome step={step} />
        <LineCounts added={step.added} removed={step.removed} />
        <span className="push muted num">{step.duration_ms !== null && formatDuration(step.duration_ms)}</span>
      </button>
      {step.trouble && (
        <div className={`step-trouble clip ${step.was_refused ? "soft" : "mono text-error"}`} title={step.trouble}>
          {step.trouble}
        </div>
      )}
      <Pictures runId={row.run_id} refs={step.pictures} />
    </div>
  );
}

function Outcome({ step }: { step: Step }) {
  const { check, status } = step;
  const repeats = step.times > 1 ? ` ${times(step.times)}` : "";
  if (step.was_refused) return <span className="step-note text-warning">refused{repeats}</span>;
  if (check) {
    const passed = repeats || !check.summary || check.summary.length > 32 ? `passed${repeats}` : check.summary;
    return (
      <>
        <Verdict result={check.result}>
          {{ passed, failed: `failed${repeats}`, unknown: `no clear result${repeats}` }[check.result]}
        </Verdict>
        {check.exit_was_hidden && check.result !== "passed" && (
          <span className="step-hint muted clip">its exit code was hidden</span>
        )}
      </>
    );
  }
  if (step.went_wrong) return <Verdict result="failed">failed{repeats}</Verdict>;
  const note = { cancelled: "stopped", unfinished: "not ended", succeeded: "", failed: "" }[status] + repeats;
  return note && <span className="step-note muted">{note}</span>;
}
