import { Copy } from "lucide-react";
import { useState } from "react";
import type { CallId } from "../bindings/CallId";
import type { Edits } from "../bindings/Edits";
import type { Payload } from "../bindings/Payload";
import { Button, JsonTree, Section } from "../components";
import { formatCount, plural, sentenceCase } from "../format";
import { copy } from "../state/notices";
import { Conversation, LongText } from "./Conversation";
import { valueSource } from "./source";

const FIRST_MESSAGES = 4;
const MORE_MESSAGES = 20;
const TITLES: Record<string, string> = { args: "Arguments" };
const SIGNS = { same: " ", added: "+", removed: "−", heading: "" };

/** How many of a conversation's last messages to show. It starts over for another call. */
export function useMessages(call: CallId | null) {
  const [asked, setAsked] = useState({ call, messages: FIRST_MESSAGES });
  const messages = asked.call === call ? asked.messages : FIRST_MESSAGES;
  return { messages, showEarlier: () => setAsked({ call, messages: messages + MORE_MESSAGES }) };
}

export function Payloads({
  runId,
  payloads,
  onEarlier,
}: {
  runId: string;
  payloads: Payload[];
  onEarlier: () => void;
}) {
  return payloads.map(({ field, event, path, value, conversation, edits }) => {
    const source = valueSource(runId, event, path);
    const title = TITLES[field] ?? sentenceCase(field);
    const copyButton = (
      <Button
        className="payload-copy"
        variant="quiet"
        icon={Copy}
        label={`Copy the ${title.toLowerCase()}`}
        onClick={() => copy(source.whole([]))}
      />
    );
    return (
      <div key={field} data-field={field}>
        {edits && <Diff edits={edits} />}
        <Section title={title} aside={copyButton}>
          {conversation ? (
            <Conversation runId={runId} event={event} conversation={conversation} onEarlier={onEarlier} />
          ) : value.shape === "text" && value.size > 0 ? (
            <div className="code plain-text">
              <LongText value={value} source={source} />
            </div>
          ) : (
            <JsonTree json={value} field={field} source={source} />
          )}
        </Section>
      </div>
    );
  });
}

function Diff({ edits }: { edits: Edits }) {
  const counts = (
    <span className="num">
      <span className="text-ok">+{formatCount(edits.added)}</span>{" "}
      <span className="text-error">−{formatCount(edits.removed)}</span>
    </span>
  );
  return (
    <Section title="Changes" aside={counts}>
      <div className="code">
        {edits.lines.map(([kind, text], index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
          <div key={index} className="edit-line" data-kind={kind}>
            <span>{SIGNS[kind]}</span>
            {text}
          </div>
        ))}
        {edits.lines_left_out > 0 && (
          <div className="edit-line" data-kind="heading">
            <span />
            {plural(edits.lines_left_out, "more line")} in the arguments
          </div>
        )}
      </div>
    </Section>
  );
}
