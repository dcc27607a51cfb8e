import { Fragment, type ReactNode, useState } from "react";
import { ArtifactSummary } from "../artifacts";
import type { CallId } from "../bindings/CallId";
import type { CallLink } from "../bindings/CallLink";
import type { Usage } from "../bindings/Usage";
import { useAnswer } from "../bridge/api";
import { useTimes } from "../bridge/library";
import { Button, DetailHead, Facts, Failure, KindIcon, Section, Status } from "../components";
import { formatCost, formatCount, formatDuration, sentenceCase } from "../format";
import { NoteEditor } from "../review";
import { PriceModel } from "../settings";
import { CallButton } from "./CallButton";
import { RawEvent } from "./EventDetail";
import { Evidence, Source } from "./Evidence";
import { Payloads, useMessages } from "./Payloads";

const KINDS = {
  tool: "Tool call",
  model: "Model call",
  node: "Node",
  agent: "Agent",
  approval: "Approval",
  auth: "Sign-in",
  user: "Wait for the user",
  span: "Span",
};

export function CallDetail({ runId, call: wanted, findings }: { runId: string; call: CallId; findings: ReactNode }) {
  const times = useTimes();
  const [isRaw, setRaw] = useState(false);
  const { messages, showEarlier } = useMessages(wanted);
  const { data, error } = useAnswer("run.call_detail", { run_id: runId, call: wanted, messages }, { keep: true });
  if (error) return <Failure error={error} />;
  if (!data) return null;
  const { call, spend, events, earlier_attempt, next_attempt, parent } = data;
  const hasCost = spend.cost_usd !== null || spend.unpriced_calls > 0;
  const summary = [
    call.duration_ms !== null && formatDuration(call.duration_ms),
    hasCost && formatCost(spend.cost_usd, spend.unpriced_calls),
    data.attempts > 1 && `attempt ${call.attempt} of ${data.attempts}`,
    data.started_at && `at ${times.clock(data.started_at)}`,
  ];
  const stated = data.stated.map(([key, value]) => [
    sentenceCase(key),
    <code key={key} className={key === "error_class" ? "text-error" : undefined}>
      {value}
    </code>,
  ]);
  const facts = {
    ...Object.fromEntries(stated),
    Effect: data.effect && <code>{data.effect}</code>,
    ...tokenFacts(spend.usage),
    "Last attempt": earlier_attempt && <Attempt call={earlier_attempt} />,
    "Next attempt": next_attempt && <Attempt call={next_attempt} />,
    Inside: parent && <CallButton call={parent}>{parent.name}</CallButton>,
  };
  return (
    <Fragment key={call.call}>
      <DetailHead
        icon={<KindIcon kind={call.kind} />}
        kind={KINDS[call.kind]}
        id={data.call_id}
        title={call.name}
        badge={<Status status={call.status} />}
      >
        {summary.filter(Boolean).join(" · ")}
      </DetailHead>
      {findings}
      {call.kind === "model" && spend.unpriced_calls > 0 && (
        <PriceModel model={call.name} hasTokens={Boolean(spend.usage?.input_tokens)} />
      )}
      {Object.values(facts).some(Boolean) && (
        <Section>
          <Facts facts={facts} />
        </Section>
      )}
      {isRaw ? (
        events.map((event) => <RawEvent key={event} runId={runId} event={event} />)
      ) : (
        <>
          {data.artifacts.length > 0 && (
            <Section title={data.artifacts.length > 1 ? "Artifacts" : "Artifact"}>
              <div className="stack">
                {data.artifacts.map((artifactRef) => (
                  <ArtifactSummary key={artifactRef} runId={runId} artifactRef={artifactRef} />
                ))}
              </div>
            </Section>
          )}
          <Payloads runId={runId} payloads={data.payloads} onEarlier={showEarlier} />
          <Evidence title="Events" runId={runId} events={events} total={data.event_count} />
        </>
      )}
      <NoteEditor runId={runId} callId={data.call_id} attempt={call.attempt} />
      <Source runId={runId} events={events}>
        <Button small aria-pressed={isRaw} onClick={() => setRaw(!isRaw)}>
          Raw JSON
        </Button>
      </Source>
    </Fragment>
  );
}

export function tokenFacts(usage: Usage | null) {
  if (!usage) return {};
  return {
    "Tokens in": formatCount(usage.input_tokens),
    "From cache": usage.cached_input_tokens > 0 && `${formatCount(usage.cached_input_tokens)} of those`,
    "To cache": usage.cache_write_tokens > 0 && `${formatCount(usage.cache_write_tokens)} of those`,
    "Tokens out": formatCount(usage.output_tokens),
  };
}

function Attempt({ call }: { call: CallLink }) {
  const time = call.duration_ms === null ? "" : ` in ${formatDuration(call.duration_ms)}`;
  return (
    <CallButton call={call}>
      #{call.attempt} {call.status}
      {time}
    </CallButton>
  );
}
