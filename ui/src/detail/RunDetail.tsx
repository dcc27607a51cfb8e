import { useAnswer } from "../bridge/api";
import { filterByValue, useRunRow, useTimes } from "../bridge/library";
import { DetailHead, Facts, Failure, KindIcon, Section, Status } from "../components";
import { formatCost, formatCount, formatDuration, plural } from "../format";
import { NoteEditor } from "../review";
import { showCategory } from "../search/CategoryChips";
import { go } from "../state/view";
import { tokenFacts } from "./CallDetail";
import { Evidence, Source } from "./Evidence";
import { Payloads, useMessages } from "./Payloads";

function link(text: string, onClick: () => void) {
  return (
    <button type="button" className="link" onClick={onClick}>
      {text}
    </button>
  );
}

export function RunDetail({ runId }: { runId: string }) {
  const times = useTimes();
  const run = useRunRow(runId);
  const { messages, showEarlier } = useMessages(null);
  const { data, error } = useAnswer("run.run_detail", { run_id: runId, messages }, { keep: true });
  if (error) return <Failure error={error} />;
  if (!run || !data) return null;
  const { input_tokens, cached_input_tokens, output_tokens } = run;
  const usage =
    input_tokens === null
      ? null
      : {
          input_tokens,
          cached_input_tokens: cached_input_tokens ?? 0,
          cache_write_tokens: 0,
          output_tokens: output_tokens ?? 0,
        };
  const labels = Object.entries(run.labels ?? {}).map(([key, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return [key, typeof value === "object" ? text : link(text, () => filterByValue(`labels.${key}`, text))];
  });
  const facts = {
    Started: run.started_at && times.dateTime(run.started_at),
    Events: link(formatCount(run.events), () => go({ view: "events", params: { eventsOf: "run" } })),
    "Model calls": link(formatCount(run.model_calls), () => showCategory("model")),
    "Tool calls": link(formatCount(run.tool_calls), () => showCategory("tool")),
    Failed: run.failed_tool_calls > 0 && link(plural(run.failed_tool_calls, "tool call"), () => showCategory("failed")),
    ...tokenFacts(usage),
    Session: run.session_id && link(run.session_id, () => filterByValue("session_id", run.session_id ?? "")),
    Models: run.models.join(", "),
  };
  return (
    <>
      <DetailHead
        icon={<KindIcon kind="run" />}
        kind="Run"
        id={runId}
        title={run.name ?? runId}
        badge={<Status status={run.status} inferred={run.status_inferred} />}
      >
        {formatDuration(run.duration_ms)} · {formatCost(run.cost_usd, run.unpriced_calls)}
      </DetailHead>
      <Section>
        <Facts facts={facts} />
      </Section>
      {labels.length > 0 && (
        <Section title="Labels">
          <Facts facts={Object.fromEntries(labels)} />
        </Section>
      )}
      <Payloads runId={runId} payloads={data.payloads} onEarlier={showEarlier} />
      <Evidence title="Start and finish" runId={runId} events={data.events} />
      <NoteEditor runId={runId} callId={null} />
      <Source runId={runId} events={data.events} />
    </>
  );
}
