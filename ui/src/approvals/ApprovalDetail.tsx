import { Lookup, QUESTION } from "../artifacts/Lookup";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import { useTimes } from "../bridge/library";
import { DetailHead, KindIcon, Section } from "../components";
import { Evidence, Source } from "../detail/Evidence";
import { FindingCards } from "../findings";
import { formatDuration, shortRef } from "../format";
import { NoteEditor } from "../review";
import { select } from "../state/view";
import { VerdictChip } from "./verdicts";

export function ApprovalDetail({ card: { row, call, used, evidence } }: { card: ApprovalCard }) {
  const times = useTimes();
  const who = row.actor ?? (row.role && `the ${row.role}`);
  return (
    <>
      <DetailHead
        icon={<KindIcon kind="approval" />}
        kind="Approval"
        id={row.call_id}
        title={row.action ?? "No action stated"}
        badge={<VerdictChip verdict={row.verdict} />}
      >
        {row.requested_at && `Requested ${times.clock(row.requested_at)} · waited ${formatDuration(row.wait_ms)}`}
      </DetailHead>
      <FindingCards runId={row.run_id} selection={{ call }} />
      <Section
        title={row.decision === "approved" ? "Approved scope" : "Requested scope"}
        aside={who && (row.decision ? `${row.decision} by ${who}` : `asked of ${who}`)}
      >
        <div className="code">
          <Field name="action" value={row.action} />
          <Field name="destination" value={row.destination} />
          <Field name="artifact_ref" value={row.artifact_ref} />
          {!row.action && !row.destination && !row.artifact_ref && <div className="json-line">None was logged.</div>}
        </div>
      </Section>
      {used && (
        <Section
          title="Used by the call"
          aside={
            <button type="button" className="link" onClick={() => select({ call: used.call })}>
              {used.status}
              {used.duration_ms !== null && ` after ${formatDuration(used.duration_ms)}`}
            </button>
          }
        >
          <div className="code">
            <Field name="tool" value={used.tool} />
            <Field name="destination" value={used.destination} differs={used.same_destination === false} />
            <Field name="artifact_ref" value={used.artifact?.row.artifact_ref} differs={used.same_artifact === false} />
          </div>
        </Section>
      )}
      <Evidence runId={row.run_id} events={evidence} />
      <Section title={QUESTION}>
        <Lookup />
      </Section>
      <NoteEditor runId={row.run_id} callId={row.call_id} />
      <Source runId={row.run_id} events={evidence} />
    </>
  );
}

function Field({ name, value, differs }: { name: string; value?: string | null; differs?: boolean }) {
  if (!value) return null;
  return (
    <div className="json-line approval-field" data-marked={differs || undefined} title={value}>
      {name}: <span className={differs ? undefined : "json-text"}>{shortRef(value)}</span>
      {differs && " ≠"}
    </div>
  );
}
