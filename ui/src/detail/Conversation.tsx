import { useState } from "react";
import { InlinePicture } from "../artifacts/Preview";
import type { ChatBlock } from "../bindings/ChatBlock";
import type { Conversation as Data } from "../bindings/Conversation";
import type { EventId } from "../bindings/EventId";
import type { Excerpt } from "../bindings/Excerpt";
import { JsonTree, KindIcon } from "../components";
import { useGrowing, type ValueSource } from "../components/JsonTree";
import { Markdown } from "../components/Markdown";
import { formatBytes, plural, sentenceCase } from "../format";
import { valueSource } from "./source";

const FIRST_CHARACTERS = 900;
const FIRST_LINES = /^(?:.*\n){14}/;

interface ConversationProps {
  runId: string;
  event: EventId;
  conversation: Data;
  onEarlier: () => void;
}

export function Conversation({ runId, event, conversation: { earlier, messages }, onEarlier }: ConversationProps) {
  const numbered = messages.map((message, index) => ({ ...message, number: earlier + index }));
  return (
    <div className="stack">
      {earlier > 0 && (
        <button type="button" className="link" onClick={onEarlier}>
          Show more of the {plural(earlier, "earlier message")}
        </button>
      )}
      {numbered.map(({ role, blocks, number }) => (
        <div key={number} className="message stack" data-role={role}>
          <b className="small muted">{sentenceCase(role)}</b>
          {blocks.map((block) =>
            block.kind === "picture" ? (
              <InlinePicture key={String(block.path)} runId={runId} reference={block.value.text} />
            ) : (
              <Block
                key={String(block.path)}
                block={block}
                isProse={role === "assistant"}
                source={valueSource(runId, event, block.path)}
              />
            ),
          )}
        </div>
      ))}
    </div>
  );
}

function Block({
  block: { kind, name, value },
  isProse,
  source,
}: {
  block: ChatBlock;
  isProse: boolean;
  source: ValueSource;
}) {
  const isText = value.shape === "text" && kind !== "tool_call";
  const content = isText ? (
    <LongText value={value} source={source} isMarkdown={isProse} />
  ) : (
    <JsonTree json={value} source={source} />
  );
  if (kind === "reasoning")
    return (
      <details className="reasoning soft">
        <summary>Reasoning</summary>
        {content}
      </details>
    );
  if (kind === "content") return content;
  return (
    <>
      <div className="row">
        <KindIcon kind="tool" />
        <code className="clip">{name ?? "tool call"}</code>
      </div>
      {content}
    </>
  );
}

/** The beginning of a text, and the rest on request. */
export function LongText({
  value: first,
  source,
  isMarkdown,
}: {
  value: Excerpt;
  source: ValueSource;
  isMarkdown?: boolean;
}) {
  const [value, grow] = useGrowing(first, (from) => source.more([], from));
  const [isOpen, setOpen] = useState(false);
  const beginning = value.text.slice(0, FIRST_CHARACTERS);
  const text = isOpen ? value.text : (beginning.match(FIRST_LINES)?.[0] ?? beginning);
  const isFolded = text.length < value.text.length;
  function showMore() {
    if (!isFolded) grow();
    setOpen(true);
  }
  return (
    <div>
      {isMarkdown ? <Markdown text={text} /> : <div className="long-text">{text}</div>}
      {(isFolded || value.next !== null) && (
        <button type="button" className="link" onClick={showMore}>
          Show more of {formatBytes(value.size)}
        </button>
      )}
    </div>
  );
}
