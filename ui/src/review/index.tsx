/** The Review view. */
export function ReviewView(_props: { runId: string | null }) {
  return null;
}

/** The notes on a call, or on the run itself, as a `Section` of the detail panel. */
export function NoteEditor(_props: { runId: string; callId: string | null }) {
  return null;
}
