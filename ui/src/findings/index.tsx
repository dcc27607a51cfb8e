import type { Selection } from "../state/view";

/** The findings of a run, in its header. It is shown in every view of a run, and holds the keys `e` and `E`. */
export function FindingChips(_props: { runId: string }) {
  return null;
}

/** The findings that concern the selection, at the top of the detail panel. */
export function FindingCards(_props: { runId: string; selection: Selection }) {
  return null;
}
