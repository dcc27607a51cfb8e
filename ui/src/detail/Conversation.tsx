import { useState } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { InlinePicture } from "../artifacts/Preview";
import type { ChatBlock } from "../bindings/ChatBlock";
import type { Conversation as Data } from "../bindings/Conversation";
import type { EventId } from "../bindings/EventId";
import type { Excerpt } from "../bindings/Excerpt";
import { JsonTree, KindIcon } from "../components";
import { useGrowing, type ValueSource } from "../components/JsonTree";
import { formatBytes, plural, sentenceCase } from "../format";
import { valueSource } from "./source";

const FIRST_CHARACTERS = 900;
const FIRST_LINES = /^(?:.*\n){14}/;
/** Parsing more Markdown than this would hold up the window. */
const MOST_MARKDOWN = 20_000;

const heading: Components["h1"] = ({ children }) => (
  <p>
    <b>{children}</b>
  </p>
);

/** Nothing that a log wrote may be followed or loaded, so links and images show their addresses as text. */
const INERT: Components = {
  a: ({ children, href }) => (
    <>
      {children}
      {href && children !== href && <code className="muted"> ({href})</code>}
    </>
  ),
  img: ({ alt, src }) => (
    <code className="muted">
      [image: {alt} {String(src)}]
    </code>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  h1: heading,
  h2: heading,
  h3: heading,
  h4: heading,
  h5: heading,
  h6: heading,
};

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
      {isMarkdown && text.length <= MOST_MARKDOWN ? (
        <div className="prose">
          <Markdown remarkPlugins={[remarkGfm]} components={INERT} urlTransform={(url) => url}>
            {text}
          </Markdown>
        </div>
      ) : (
        <div className="long-text">{text}</div>
      )}
      {(isFolded || value.next !== null) && (
        <button type="button" className="link" onClick={showMore}>
          Show more of {formatBytes(value.size)}
        </button>
      )}
    </div>
  );
}
