import { useState } from "react";
import { pictureUrl, useArtifact } from "../artifacts/shown";
import type { Words } from "../bindings/Words";
import { useAnswer } from "../bridge/api";
import { Markdown, Marked } from "../components";
import type { Marks } from "../components/marks";
import { go } from "../state/view";

/** A long message starts folded to this many lines, or characters. */
const FIRST_LINES = /^(?:.*\n){40}/;
const FIRST_CHARACTERS = 4000;
const FIRST_BYTES = 16_000;
/** Past this, the event's own detail pages through the rest. */
const MOST_BYTES = 1_000_000;

interface MessageProps extends Marks {
  runId: string;
  words: Words;
  reasoning?: boolean;
}

export function Message({ runId, words: first, reasoning = false, found, claim }: MessageProps) {
  const [asked, setAsked] = useState(0);
  const beginning = first.text.slice(0, FIRST_CHARACTERS);
  const start = beginning.match(FIRST_LINES)?.[0] ?? beginning;
  // Marked words are never left behind the fold.
  const isHidden = (mark?: string | null) =>
    mark && first.text.toLowerCase().includes(mark.toLowerCase(), start.length);
  const bytes = asked || (isHidden(found) || isHidden(claim) ? FIRST_BYTES : 0);
  const request = bytes && first.is_cut ? { run_id: runId, event: first.event, reasoning, bytes } : null;
  const words = useAnswer("conversation.words", request, { keep: true }).data ?? first;
  const text = bytes ? words.text : start;
  function showMore() {
    if (bytes < MOST_BYTES) setAsked(Math.max(FIRST_BYTES, 4 * bytes));
    else go({ run: runId, selection: { event: first.event } });
  }
  return (
    <>
      {words.is_data ? (
        <code className="long-text">
          <Marked text={text} found={found} />
        </code>
      ) : (
        <Markdown text={text} found={found} claim={claim} />
      )}
      {(words.is_cut || text.length < words.text.length) && (
        <button type="button" className="conversation-more link" onClick={showMore}>
          {bytes < MOST_BYTES ? "Show more" : "Show the rest in its event"}
        </button>
      )}
      <Pictures runId={runId} refs={first.pictures} />
    </>
  );
}

export function Pictures({ runId, refs }: { runId: string; refs: string[] }) {
  if (refs.length === 0) return null;
  return (
    <div className="conversation-pictures">
      {[...new Set(refs)].map((artifactRef) => (
        <Picture key={artifactRef} runId={runId} artifactRef={artifactRef} />
      ))}
    </div>
  );
}

function Picture({ runId, artifactRef }: { runId: string; artifactRef: string }) {
  const artifact = useArtifact(runId, artifactRef);
  if (!artifact?.found.dimensions) return null;
  const [width, height] = artifact.found.dimensions;
  return (
    <button type="button" onClick={() => go({ run: runId, selection: { artifact: artifactRef } })}>
      <img src={pictureUrl(artifact)} alt="Shown in this message" style={{ aspectRatio: width / height }} />
    </button>
  );
}
