import { useAnswer } from "../bridge/api";
import "./header.css";
import { ChevronDown, ChevronUp } from "lucide-react";
import type { RunRow } from "../bindings/RunRow";
import { useTimes } from "../bridge/library";
import { Boundary, Button, Status } from "../components";
import { FindingChips } from "../findings";
import { CostBar, TimeBar } from "./Bars";
import { Digest } from "./Digest";
import { RunMenu } from "./RunMenu";
import { Story } from "./Story";
import { useFolded } from "./useFolded";

export function RunHeader({ run }: { run: RunRow | undefined }) {
  const times = useTimes();
  const { isFolded, title, toggle } = useFolded();
  const request = run ? { run_id: run.run_id } : null;
  const digest = useAnswer("conversation.digest", request, { keep: true }).data;
  // Without changes or checks, the story says it all in less room.
  const hasDigest = digest && (digest.files_changed > 0 || digest.checks.length > 0 || digest.follow_ups > 0);
  const story = useAnswer(hasDigest ? "conversation.ending" : "run.story", digest ? request : null, {
    keep: true,
  }).data;
  if (!run)
    return (
      <div className="run-header">
        <h1 className="muted">Opening the run…</h1>
      </div>
    );
  const name = run.name ?? run.run_id;
  return (
    <div className="run-header" data-folded={isFolded || undefined}>
      <div className="run-title">
        <div className="run-identity row">
          <h1 className="clip" title={name}>
            {name}
          </h1>
          <Status status={run.status} inferred={run.status_inferred} />
          <span className="run-id muted num clip" title={`${run.run_id}\n${times.dateTime(run.started_at)}`}>
            {[run.started_at && times.clock(run.started_at), run.name && run.run_id].filter(Boolean).join(" · ")}
          </span>
          <RunMenu run={run} />
          <Button variant="quiet" icon={isFolded ? ChevronDown : ChevronUp} label={title} onClick={toggle} />
        </div>
        <div className="run-chips">
          <Boundary resetOn={run.run_id}>
            <FindingChips runId={run.run_id} />
          </Boundary>
        </div>
      </div>
      {!isFolded && (
        <>
          {hasDigest && digest && <Digest digest={digest} />}
          <Story phrases={story} />
          <div className="run-bars">
            <TimeBar run={run} />
            <CostBar run={run} />
          </div>
        </>
      )}
    </div>
  );
}
