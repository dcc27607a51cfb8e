import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { useAnswer } from "../bridge/api";
import { Button } from "../components";
import { formatCount } from "../format";

interface FindBarProps {
  runId: string;
  text: string;
  /** It takes the focus whenever this grows. */
  focusRequests: number;
  /** `null` closes it. */
  onChange: (text: string | null) => void;
  onShow: (key: string) => void;
}

export function FindBar({ runId, text, focusRequests, onChange, onShow }: FindBarProps) {
  const { data } = useAnswer("conversation.find", text.trim() ? { run_id: runId, text } : null);
  const [at, setAt] = useState(0);
  function show(index: number) {
    const count = data?.keys.length ?? 0;
    const key = data?.keys[(index + count) % count];
    if (key === undefined) return;
    setAt((index + count) % count);
    onShow(key);
  }
  const showFirst = useEffectEvent(() => show(0));
  const answeredText = data ? text : null;
  useEffect(() => void (answeredText !== null && showFirst()), [answeredText]);

  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (focusRequests === 0) return;
    field.current?.focus();
    field.current?.select();
  }, [focusRequests]);
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") show(at + (event.shiftKey ? -1 : 1));
    if (event.key !== "Escape") return;
    event.preventDefault();
    onChange(null);
  }

  return (
    <div className="conversation-find row">
      <input
        ref={field}
        className="field"
        aria-label="Find in the conversation"
        placeholder="Find in messages, commands and results"
        value={text}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <output className="muted num">
        {data && (data.count ? `${formatCount(at + 1)} of ${formatCount(data.count)}` : "No match")}
      </output>
      <Button
        variant="quiet"
        icon={ChevronUp}
        label="Previous match"
        disabled={!data?.count}
        onClick={() => show(at - 1)}
      />
      <Button
        variant="quiet"
        icon={ChevronDown}
        label="Next match"
        disabled={!data?.count}
        onClick={() => show(at + 1)}
      />
      <Button className="push" variant="quiet" icon={X} label="Close the search" onClick={() => onChange(null)} />
    </div>
  );
}
