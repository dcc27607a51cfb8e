import { useAnswer } from "../bridge/api";
import { go, type Selection, useView } from "../state/view";

/** Takes a finding from the conversation to the timeline, or from anywhere else to the conversation. */
export function ShowElsewhere({ runId, selection }: { runId: string; selection: Selection }) {
  const isInConversation = useView((state) => state.view === "conversation");
  const turns = useAnswer("run.row", { run_id: runId }).data?.turns;
  if (!turns) return null;
  const view = isInConversation ? "timeline" : "conversation";
  return (
    <button type="button" onClick={() => go({ view, selection, params: { category: null } })}>
      {isInConversation ? "On the timeline" : "In the conversation"}
    </button>
  );
}
