import { Fragment, type ReactNode } from "react";
import { ArtifactSummary } from "../artifacts";
import type { EventId } from "../bindings/EventId";
import { useAnswer } from "../bridge/api";
import { useTimes } from "../bridge/library";
import { DetailHead, Failure, JsonTree, KindIcon, Section } from "../components";
import { CallButton } from "./CallButton";
import { Source } from "./Evidence";
import { valueSource } from "./source";

const useEvent = (run_id: string, event: EventId) => useAnswer("run.event_detail", { run_id, event }, { keep: true });

export function EventDetail({ runId, event, findings }: { runId: string; event: EventId; findings: ReactNode }) {
  const times = useTimes();
  const { data, error } = useEvent(runId, event);
  if (error) return <Failure error={error} />;
  if (!data) return null;
  const { line, call, artifact_ref } = data;
  return (
    <Fragment key={line.event}>
      <DetailHead icon={<KindIcon kind={line.event_type.split(".")[0] ?? ""} />} kind="Event" title={line.event_type}>
        {line.at && `${times.day(line.at)}, ${times.precise(line.at)}`}
        {line.at && call && " · "}
        {call && <CallButton call={call}>Show the call {call.name}</CallButton>}
      </DetailHead>
      {findings}
      {artifact_ref && (
        <Section title="Artifact">
          <ArtifactSummary runId={runId} artifactRef={artifact_ref} />
        </Section>
      )}
      <RawEvent runId={runId} event={line.event} title="Raw JSON" />
      <Source runId={runId} events={[line.event]} />
    </Fragment>
  );
}

export function RawEvent({ runId, event, title }: { runId: string; event: EventId; title?: string }) {
  const { data } = useEvent(runId, event);
  return (
    data && (
      <Section title={title ?? data.line.event_type}>
        <JsonTree json={data.value} field="" source={valueSource(runId, event, [])} />
      </Section>
    )
  );
}
