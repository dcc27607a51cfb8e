import { StickyNote, Tag } from "lucide-react";
import type { CallId } from "../bindings/CallId";
import type { ReviewStep } from "../bindings/ReviewStep";
import { ask, useAnswer } from "../bridge/api";
import { Chip, EmptyState, Failure, KindIcon, StatusIcon, usePage, VirtualList } from "../components";
import { formatCost, formatDuration } from "../format";
import { useCommands } from "../state/commands";
import { notifyError } from "../state/notices";
import { select, useView, viewState } from "../state/view";

export function Step({ step }: { step: ReviewStep }) {
  return (
    <>
      <KindIcon kind={step.kind} />
      <b className="review-step-name clip">{step.name}</b>
      {(step.went_wrong || step.status !== "succeeded") && (
        <StatusIcon status={step.went_wrong ? "failed" : step.status} />
      )}
      <span className="review-step-summary mono muted clip">{step.summary}</span>
    </>
  );
}

/** A run's calls in the order of their start. */
export function Steps({ runId }: { runId: string }) {
  const { page, onFirstRow } = usePage();
  const call = useView((state) => state.selection.call);
  const { data, error } = useAnswer("review.steps", { run_id: runId, ...page }, { keep: true });
  const located = useAnswer("review.row_of_step", call === undefined ? null : { run_id: runId, call }).data;
  function rowOf(id: CallId | undefined) {
    const onPage = data?.steps.findIndex((step) => step.id === id) ?? -1;
    return data && onPage >= 0 ? data.start + onPage : located;
  }
  async function activate(start: number, byKey: boolean) {
    const one = () => ask("review.steps", { run_id: runId, start, count: 1 }).catch(notifyError);
    const step = data?.steps[start - data.start] ?? (await one())?.steps[0];
    if (step) select({ call: step.id }, { replace: byKey });
  }
  const move = (by: number) => activate(Math.max(0, (rowOf(viewState().selection.call) ?? -1) + by), true);
  const command = { group: "Review", disabled: !data?.total };
  useCommands([
    { ...command, title: "Next step", keys: ["j", "ArrowDown"], run: () => move(1) },
    { ...command, title: "Previous step", keys: ["k", "ArrowUp"], run: () => move(-1) },
  ]);
  if (error) return <Failure error={error} />;
  if (!data) return null;
  if (data.total === 0)
    return <EmptyState title="This run made no calls">It can still take a note, under Run notes.</EmptyState>;
  return (
    <VirtualList
      label="Steps"
      className="review-list"
      count={data.total}
      rowHeight={30}
      active={rowOf(call)}
      activeKey={call}
      keyOf={(index) => data.steps[index - data.start]?.id}
      onFirstRow={onFirstRow}
      onActivate={activate}
    >
      {(index) => {
        const step = data.steps[index - data.start];
        if (!step) return null;
        return (
          <div className="review-step row">
            <span className="review-number muted num">{index + 1}</span>
            <Step step={step} />
            {step.notes.slice(0, 2).map(({ note_id, tag, text }) => (
              <Chip key={note_id} tone="accent" icon={tag ? Tag : StickyNote} title={text}>
                {tag ?? "Note"}
              </Chip>
            ))}
            <span className="review-figure soft num">{formatDuration(step.duration_ms)}</span>
            <span className="review-figure soft num">{step.cost_usd !== null && formatCost(step.cost_usd)}</span>
          </div>
        );
      }}
    </VirtualList>
  );
}
