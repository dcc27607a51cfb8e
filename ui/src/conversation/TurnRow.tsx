import type { ConversationRow } from "../bindings/ConversationRow";
import type { TurnHead } from "../bindings/TurnHead";
import { useTimes } from "../bridge/library";
import { Marked, SeverityIcon } from "../components";
import { CHECK_NAMES, Verdict } from "../components/outcomes";
import { formatCompact, formatCost, formatCount, formatDuration, plural } from "../format";
import { go } from "../state/view";
import { Message } from "./Message";

interface TurnRowProps {
  row: ConversationRow;
  turn: TurnHead;
  found?: string;
  onToggle: () => void;
}

export function TurnRow({ row, turn, found, onToggle }: TurnRowProps) {
  const times = useTimes();
  const { prompt, context_tokens: context } = turn;
  const showFiles = () => go({ run: row.run_id, selection: { file: null, turn: row.turn } });
  const title = <Marked text={turn.title ?? "The log does not hold the prompt"} found={found} />;
  return (
    <div className="turn" data-open={row.is_open || undefined}>
      <div className="turn-head row">
        <button type="button" className="turn-title row" aria-expanded={row.is_open ?? false} onClick={onToggle}>
          <span className="turn-number num">{formatCount(turn.position)}</span>
          {prompt ? (
            <span className="muted clip">Asked{turn.started_at && ` ${times.dateTime(turn.started_at)}`}</span>
          ) : (
            <span className={`turn-prompt ${row.is_open ? "" : "clip"} ${turn.title ? "" : "muted"}`}>{title}</span>
          )}
        </button>
        <span className="turn-facts muted num">
          {turn.severity && <SeverityIcon severity={turn.severity} />}
          {turn.interrupted && <span className="text-warning">interrupted</span>}
          {turn.refused > 0 && <span className="text-warning">{turn.refused} refused</span>}
          {turn.files_changed > 0 && (
            <button
              type="button"
              className="turn-files"
              title="Show the files that this turn changed"
              onClick={showFiles}
            >
              {plural(turn.files_changed, "file")}
            </button>
          )}
          {turn.checks.map(([check, result]) => (
            <Verdict key={check} result={result}>
              {CHECK_NAMES[check]}
            </Verdict>
          ))}
          {turn.compactions > 0 && <span className="turn-minor">compacted</span>}
          {context !== null && (
            <span className="turn-minor" title="The most tokens that the context held">
              {formatCompact(context)} context
            </span>
          )}
          {turn.duration_ms !== null && (
            <span title={times.dateTime(turn.started_at)}>{formatDuration(turn.duration_ms)}</span>
          )}
          {(turn.cost_usd !== null || turn.unpriced_calls > 0) && (
            <span>{formatCost(turn.cost_usd, turn.unpriced_calls)}</span>
          )}
        </span>
      </div>
      {prompt && (
        <div className="turn-whole">
          <Message runId={row.run_id} words={prompt} found={found} />
        </div>
      )}
    </div>
  );
}
