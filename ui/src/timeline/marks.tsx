import { Check, X } from "lucide-react";
import { ArtifactThumbnail } from "../artifacts";
import type { MarkKind } from "../bindings/MarkKind";
import type { TimelineMark } from "../bindings/TimelineMark";
import type { TimelineRow } from "../bindings/TimelineRow";
import { fileName, formatDuration, plural, shortRef } from "../format";
import { clamp } from "./axis";

const TITLES: Record<MarkKind, string> = {
  artifact: "Artifact created",
  passed: "Validation passed",
  failed: "Validation failed",
  point: "Event",
};
const CARD_REACH = 150;

export function MarkIcon({ kind }: { kind: MarkKind }) {
  return (
    <i className="mark-icon" data-kind={kind}>
      {kind === "passed" ? <Check /> : kind === "failed" && <X />}
    </i>
  );
}

export interface Hovered {
  mark: TimelineMark;
  row: TimelineRow;
  box: DOMRect;
}

/** What a mark stands for, above it while the pointer is on it. */
export function MarkCard({ runId, isTimed, mark, row, box }: Hovered & { runId: string; isTimed: boolean }) {
  const when =
    row.status === "failed" && mark.at_ms <= row.to_ms
      ? `${formatDuration(row.to_ms - mark.at_ms)} before it failed`
      : `${formatDuration(mark.at_ms - row.from_ms)} into the ${row.call === null ? "run" : "call"}`;
  return (
    <div
      className="mark-card card row"
      role="tooltip"
      style={{ left: clamp(box.x + box.width / 2, CARD_REACH, innerWidth - CARD_REACH), top: box.y - 8 }}
    >
      {mark.artifact_ref && <ArtifactThumbnail runId={runId} artifactRef={mark.artifact_ref} size={52} />}
      <div className="clip">
        <b>{TITLES[mark.kind]}</b>
        <div className="mono soft clip">{mark.kind === "artifact" ? fileName(mark.label) : mark.label}</div>
        {mark.artifact_ref && <div className="mono muted clip">{shortRef(mark.artifact_ref)}</div>}
        {isTimed && <div className="small muted">{when}</div>}
        {mark.count > 1 && (
          <div className="small muted">and {plural(mark.count - 1, "other")}: zoom in to part them</div>
        )}
      </div>
    </div>
  );
}
