import { ChevronDown, ChevronRight } from "lucide-react";
import type { CSSProperties, ReactNode } from "react";
import type { ConversationRow } from "../bindings/ConversationRow";
import { Marked, SEVERITIES } from "../components";
import { Verdict } from "../components/outcomes";
import { formatCompact, formatDuration, sentenceCase } from "../format";
import { Message } from "./Message";
import { StepRow } from "./StepRow";
import { TurnRow } from "./TurnRow";

interface RowProps {
  row: ConversationRow;
  found?: string;
  onToggle: () => void;
  /** Shows it in the detail panel. */
  onOpen: () => void;
}

export function Row(props: RowProps) {
  const { row } = props;
  if (row.content.kind === "turn") return <TurnRow {...props} turn={row.content} />;
  return (
    <div
      className="turn-body"
      data-nested={row.depth > 0 || undefined}
      style={{ "--depth": row.depth } as CSSProperties}
    >
      <Content {...props} />
    </div>
  );
}

const Chevron = ({ row }: { row: ConversationRow }) =>
  row.is_open ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />;

/** Work and its steps are drawn as one card, a row at a time. */
function Card({ row, children }: { row: ConversationRow; children: ReactNode }) {
  const isHead = row.content.kind === "work";
  const isLast = isHead ? !row.is_open : row.ends_work !== false || (row.content.kind === "step" && row.is_open);
  return (
    <div
      className="step"
      data-head={isHead || undefined}
      data-first={row.ends_work === null || undefined}
      data-last={isLast || undefined}
    >
      {children}
    </div>
  );
}

function Content({ row, found, onToggle, onOpen }: RowProps) {
  const { content, run_id: runId } = row;
  const folds = { type: "button", "aria-expanded": row.is_open ?? false, onClick: onToggle } as const;
  switch (content.kind) {
    case "words":
      return (
        <div className="said" data-voice={content.voice}>
          {content.voice === "task" && <span className="muted small">The sub-agent’s task</span>}
          <Message runId={runId} words={content.words} found={found} claim={content.claim} />
        </div>
      );
    case "queued":
      return (
        <div className="said" data-voice="queued">
          <span className="muted">Typed meanwhile</span>
          <div>
            <Message runId={runId} words={content.words} found={found} />
          </div>
        </div>
      );
    case "work":
      return (
        <Card row={row}>
          <button className="step-line row" {...folds}>
            <Chevron row={row} />
            <span className="clip">{content.summary}</span>
            {content.failed > 0 && <Verdict result="failed">{content.failed} failed</Verdict>}
            <span className="push muted num">
              {content.duration_ms !== null && formatDuration(content.duration_ms)}
            </span>
          </button>
        </Card>
      );
    case "step":
      return (
        <Card row={row}>
          {row.is_open !== null && (
            <button className="step-fold" aria-label="The sub-agent’s conversation" {...folds}>
              <Chevron row={row} />
            </button>
          )}
          <StepRow row={row} step={content} found={found} onOpen={onOpen} />
        </Card>
      );
    case "reasoning": {
      const thought = (
        <div className="step-body thought">
          <button className="step-line row muted" {...folds}>
            <span className="step-verb">Thought</span>
            <Chevron row={row} />
            <span className="clip">{!row.is_open && <Marked text={content.start} found={found} />}</span>
          </button>
          {content.words && (
            <div className="thought-text soft">
              <Message runId={runId} words={content.words} found={found} reasoning />
            </div>
          )}
        </div>
      );
      return row.ends_work === null ? thought : <Card row={row}>{thought}</Card>;
    }
    case "compacted": {
      const { tokens_before: before, tokens_after: after } = content;
      return (
        <div className="conversation-rule row">
          The context was compacted{before !== null && `, from ${formatCompact(before)} tokens`}
          {after !== null && ` to ${formatCompact(after)}`}
        </div>
      );
    }
    case "interrupted":
      return <div className="conversation-rule row text-warning">The person interrupted the agent</div>;
    case "failed":
      return (
        <div className="conversation-finding row" data-tone="error">
          <b className="text-error">The turn failed</b>
          {content.reason}
        </div>
      );
    case "finding": {
      const { tone } = SEVERITIES[content.severity];
      return (
        <div className="conversation-finding row" data-tone={tone}>
          <b className={`text-${tone}`}>{sentenceCase(content.finding)}</b>
          <span>{content.message}</span>
          <span className="push soft">{content.is_suspected && "suspected"}</span>
          <button type="button" onClick={onOpen}>
            Show the evidence
          </button>
        </div>
      );
    }
    default:
      return null;
  }
}
