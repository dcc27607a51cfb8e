import { Lookup, QUESTION } from "../artifacts/Lookup";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import { useTimes } from "../bridge/library";
import { DetailHead, KindIcon, Section } from "../components";
import { Evidence, Source } from "../detail/Evidence";
import { FindingCards } from "../findings";
import { formatDuration, shortRef } from "../format";
import { NoteEditor } from "../review";
import { select } from "../state/view";
import { VerdictChip, waitOf, withoutStoppedCall } from "./verdicts";

export function ApprovalDetail({ card }: { card: ApprovalCard }) {
  const { row, call, used, evidence, arguments: all } = withoutStoppedCall(card);
  const times = useTimes();
  const who = row.actor ?? (row.role && `the ${row.role}`);
  return (
    <>
      <DetailHead
        icon={<KindIcon kind="approval" />}
        kind="Approval"
        id={row.call_id}
        title={row.action ?? "No action stated"}
        badge={<VerdictChip card={card} />}
      >
        {row.requested_at && `Requested ${times.clock(row.requested_at)} · waited ${formatDuration(waitOf(row))}`}
      </DetailHead>
      <FindingCards runId={row.run_id} selection={{ call }} />
      <Section
        title={row.decision === "approved" ? "Approved scope" : "Requested scope"}
        aside={who && (row.decision ? `${row.decision} by ${who}` : `asked of ${who}`)}
      >
        <div className="code">
          <Field name="action" value={row.action} />
          <Field name="destination" value={row.destination} />
          {row.artifact_refs.map((reference) => (
            <Field key={reference} name="artifact_ref" value={reference} />
          ))}
          <Field name="path" value={row.path} />
          {all.map(({ key, asked }) => (
            <Field key={key} name={`args.${key}`} value={asked} />
          ))}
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
            {(used.files.length ? used.files : used.artifact ? [used.artifact] : []).map(({ row: file }) => (
              <Field
                key={file.artifact_ref}
                name="artifact_ref"
                value={file.by_path ? null : file.artifact_ref}
                differs={used.same_artifact === false && !row.artifact_refs.includes(file.artifact_ref)}
              />
            ))}
            <Field name="path" value={used.path} differs={used.same_path === false} />
            {all.map(({ key, used: value, differs }) => (
              <Field key={key} name={`args.${key}`} value={value} differs={differs} />
            ))}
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
