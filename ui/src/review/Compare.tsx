import { ChevronDown, ChevronUp, GitCompareArrows } from "lucide-react";
import { useState } from "react";
import type { Change } from "../bindings/Change";
import type { ComparedPair } from "../bindings/ComparedPair";
import type { ReviewStep } from "../bindings/ReviewStep";
import type { RunRow } from "../bindings/RunRow";
import { useAnswer } from "../bridge/api";
import { useRunRow, useTimes } from "../bridge/library";
import { Button, EmptyState, Failure, StatusIcon, usePage, VirtualList } from "../components";
import { formatCost, formatCount, formatDuration, sentenceCase } from "../format";
import { useCommands } from "../state/commands";
import { go, useParam } from "../state/view";
import { RunPicker } from "./RunPicker";
import { Step } from "./Steps";

const SIGNS: Record<Change, string> = { same: "", changed: "≠", added: "+", removed: "−" };

const signed = (delta: number | null, format: (size: number) => string) =>
  delta ? `${delta > 0 ? "+" : "−"}${format(Math.abs(delta))}` : "";

/** The open run, at the right, against another: at first the likeliest one. */
export function Compare({ runId }: { runId: string }) {
  // A pick holds for the runs of one name, so another agent's run gets its own likeliest peer.
  const row = useRunRow(runId);
  const [picked, pick] = useParam<string | null>(`reviewAgainst ${row?.name ?? runId}`, null);
  const [isPicking, setPicking] = useState(false);
  const { data: peers } = useAnswer("review.peers", { run_id: runId, filter: "" });
  const other = useRunRow(picked === runId ? null : picked)?.run_id ?? peers?.[0]?.run_id;
  if (!peers || !row) return null;
  if (other === undefined) {
    return (
      <EmptyState icon={GitCompareArrows} title="There is no other run to compare with">
        Drop another log on this window.
      </EmptyState>
    );
  }
  return (
    <>
      <Aligned key={other} a={other} b={runId} onChoose={() => setPicking(true)} />
      {isPicking && <RunPicker runId={runId} onPick={pick} onClose={() => setPicking(false)} />}
    </>
  );
}

function Aligned({ a, b, onChoose }: { a: string; b: string; onChoose: () => void }) {
  const { page, onFirstRow } = usePage();
  const [at, setAt] = useState<number | null>(null);
  const { data, error } = useAnswer("review.compare", { a, b, at, ...page }, { keep: true });
  const active = at ?? data?.at ?? 0;
  const move = (row: number | null | undefined) => row != null && row >= 0 && row < (data?.total ?? 0) && setAt(row);
  useCommands(
    [
      { title: "Next step", keys: ["j", "ArrowDown"], run: () => move(active + 1) },
      { title: "Previous step", keys: ["k", "ArrowUp"], run: () => move(active - 1) },
      { title: "Next difference", keys: ["J"], run: () => move(data?.next_difference) },
      { title: "Previous difference", keys: ["K"], run: () => move(data?.previous_difference) },
      { title: "Compare with another run…", keys: ["c"], run: onChoose },
    ].map((command) => ({ ...command, group: "Review" })),
  );
  if (error) return <Failure error={error} />;
  if (!data) return null;
  const counts = data.changes.filter(([change]) => change !== "same");
  return (
    <>
      <div className="review-bar row">
        <h2 className="clip">
          {data.first_difference === null
            ? `These runs made the same calls${data.prompts.length ? ", from different prompts" : ""}`
            : `They part at step ${formatCount(data.first_difference + 1)}`}
        </h2>
        <span className="muted clip">
          {counts.map(([change, count]) => `${formatCount(count)} ${change}`).join(" · ")}
        </span>
        <Button small className="push" icon={GitCompareArrows} onClick={onChoose}>
          Another run…
        </Button>
        <Button
          icon={ChevronUp}
          label="Previous difference"
          disabled={data.previous_difference === null}
          onClick={() => move(data.previous_difference)}
        />
        <Button
          icon={ChevronDown}
          label="Next difference"
          disabled={data.next_difference === null}
          onClick={() => move(data.next_difference)}
        />
      </div>
      <div className="review-pair review-pair-head">
        <RunHead run={data.a} other={data.b} />
        <span />
        <RunHead run={data.b} other={data.a} />
        <b className="num">{signed(data.duration_delta_ms, formatDuration)}</b>
        <b className="num">{signed(data.cost_delta_usd, formatCost)}</b>
      </div>
      {data.prompts.map(({ field, a, b }) => (
        <section key={field} className="review-prompt" aria-label={`The ${field} of each run`}>
          <p className="mono" title={a ?? ""}>
            <b>{sentenceCase(field)}</b> {a}
          </p>
          <b>≠</b>
          <p className="mono" title={b ?? ""}>
            {b}
          </p>
        </section>
      ))}
      <VirtualList
        label="Aligned steps"
        className="review-list"
        count={data.total}
        rowHeight={30}
        active={active}
        onFirstRow={onFirstRow}
        onActivate={setAt}
      >
        {(index) => {
          const pair = data.pairs[index - data.start];
          if (!pair) return null;
          const { change, duration_delta_ms, cost_delta_usd } = pair.row;
          return (
            <div className="review-pair" data-change={change}>
              <span className="row">{pair.a && <Step step={pair.a} />}</span>
              <b role="img" aria-label={change}>
                {SIGNS[change]}
              </b>
              <span className="row">{pair.b && <Step step={pair.b} />}</span>
              <span className="soft num">{signed(duration_delta_ms, formatDuration)}</span>
              <span className="soft num">{signed(cost_delta_usd, formatCost)}</span>
            </div>
          );
        }}
      </VirtualList>
      {data.shown && <PairDetail pair={data.shown} a={a} b={b} />}
    </>
  );
}

/** A name that both runs have tells neither apart, so then the id stands in its place. */
function RunHead({ run, other }: { run: RunRow; other: RunRow }) {
  const times = useTimes();
  const labels = Object.entries(run.labels ?? {}).map(([key, value]) => `${key} ${value}`);
  return (
    <span className="row">
      <StatusIcon status={run.status} inferred={run.status_inferred} />
      <b className="review-step-name clip" title={run.run_id}>
        {(run.name !== other.name && run.name) || run.run_id}
      </b>
      <span className="review-step-summary muted clip">
        {[
          ...(run.started_at ? [times.dateTime(run.started_at)] : []),
          formatDuration(run.duration_ms),
          formatCost(run.cost_usd, run.unpriced_calls),
          ...labels,
        ].join(" · ")}
      </span>
    </span>
  );
}

function PairDetail({ pair, a, b }: { pair: ComparedPair; a: string; b: string }) {
  const link = (run: string, step: ReviewStep | null) =>
    step ? (
      <button
        type="button"
        className="link"
        onClick={() => go({ run, view: "timeline", selection: { call: step.id } })}
      >
        {step.call_id} in {run}
      </button>
    ) : (
      `Not in ${run}`
    );
  const both = (name: string, show: (step: ReviewStep) => string) => [
    name,
    pair.a && show(pair.a),
    pair.b && show(pair.b),
  ];
  const figures = [
    ...(pair.row.differences.length || !(pair.a ?? pair.b)?.summary ? [] : [both("about", (step) => step.summary)]),
    both("time", (step) => formatDuration(step.duration_ms)),
    ...(pair.a?.cost_usd != null || pair.b?.cost_usd != null
      ? [both("cost", (step) => formatCost(step.cost_usd))]
      : []),
  ];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <section className="review-pair-detail" aria-label="How this step differs" tabIndex={0} data-scrolls>
      <table className="table">
        <thead>
          <tr>
            <th>{sentenceCase(pair.row.change)}</th>
            <th>{link(a, pair.a)}</th>
            <th>{link(b, pair.b)}</th>
          </tr>
        </thead>
        <tbody className="mono">
          {pair.row.differences.map(({ field, a, b }) => (
            <tr key={field} data-differs>
              <td>{field}</td>
              <td>{a ?? "absent"}</td>
              <td>{b ?? "absent"}</td>
            </tr>
          ))}
          {figures.map(([name, left, right]) => (
            <tr key={name}>
              <td>{name}</td>
              <td>{left}</td>
              <td>{right}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
