import { Copy } from "lucide-react";
import { useState } from "react";
import type { CallId } from "../bindings/CallId";
import type { Payload } from "../bindings/Payload";
import { Button, JsonTree, Section } from "../components";
import { LineCounts } from "../components/outcomes";
import { sentenceCase } from "../format";
import { copy } from "../state/notices";
import { Conversation, LongText } from "./Conversation";
import { Diff } from "./Diff";
import { valueSource } from "./source";

const FIRST_MESSAGES = 4;
const MORE_MESSAGES = 20;
const TITLES: Record<string, string> = { args: "Arguments" };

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
        {edits && (
          <Section title="Changes" aside={<LineCounts {...edits} />}>
            <Diff edits={edits} />
          </Section>
        )}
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
