import { formatBytes } from "../format";

/** Runs are still analysed after the last byte is read, for a time that is not known, so the bar is never full. */
export function progressOf({ done_bytes, total_bytes }: { done_bytes: number; total_bytes: number }) {
  if (total_bytes === 0) return { share: undefined, words: "" };
  if (done_bytes >= total_bytes) return { share: undefined, words: "Read. Analysing…" };
  return { share: done_bytes / total_bytes, words: `${formatBytes(done_bytes)} of ${formatBytes(total_bytes)}` };
}
