import type { CallId } from "../bindings/CallId";
import { useAnswer } from "../bridge/api";
import "./header.css";
import { Fragment } from "react";
import type { RunRow } from "../bindings/RunRow";
import { useTimes } from "../bridge/library";
import { Boundary, Status } from "../components";
import { FindingChips } from "../findings";
import { go, viewState } from "../state/view";
import { CostBar, TimeBar } from "./Bars";
import { RunMenu } from "./RunMenu";

export function RunHeader({ run }: { run: RunRow | undefined }) {
  const times = useTimes();
  const story = useAnswer("run.story", run ? { run_id: run.run_id } : null, { keep: true }).data;
  if (!run)
    return (
      <div className="run-header">
        <h1 className="muted">Opening the run…</h1>
      </div>
    );
  const name = run.name ?? run.run_id;
  return (
    <div className="run-header">
      <div className="run-title">
        <div className="run-identity row">
          <h1 className="clip" title={name}>
            {name}
          </h1>
          <Status status={run.status} />
          <span className="run-id muted num clip" title={`${run.run_id}\n${times.dateTime(run.started_at)}`}>
            {[run.started_at && times.clock(run.started_at), run.name && run.run_id].filter(Boolean).join(" · ")}
          </span>
          <RunMenu run={run} />
        </div>
        <div className="run-chips">
          <Boundary resetOn={run.run_id}>
            <FindingChips runId={run.run_id} />
          </Boundary>
        </div>
      </div>
      <p className="story">
        {story?.map(({ text, call }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a phrase is only its place in the story
          <Fragment key={index}>
            {call === null ? (
              text
            ) : (
              <button type="button" className="story-link" onClick={() => showCall(call)}>
                {text}
              </button>
            )}
          </Fragment>
        ))}
      </p>
      <div className="run-bars">
        <TimeBar run={run} />
        <CostBar run={run} />
      </div>
    </div>
  );
}

function showCall(call: CallId) {
  const { view } = viewState();
  go({
    view: view === "events" || view === "graph" ? view : "timeline",
    selection: { call },
    params: { category: null },
  });
}
