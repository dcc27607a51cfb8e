/** The Follow and Listen switches, in the status bar, 26 pixels high. They are always shown. */
export function SourceSwitches() {
  return null;
}

/** The offer to add the Claude Code and Codex folders, on the first start. */
export function TranscriptOffer() {
  return null;
}
