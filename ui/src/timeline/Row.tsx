import { ChevronDown, ChevronLeft, ChevronRight } from "lucide-react";
import type { CSSProperties } from "react";
import type { TimelineRow } from "../bindings/TimelineRow";
import { KindIcon, PathText, SEVERITIES, SeverityIcon, StatusIcon } from "../components";
import { formatCost, formatDuration, plural } from "../format";
import { type Axis, clamp } from "./axis";
import { MarkIcon } from "./marks";

const MOST_INDENTS = 7;
/** The track runs on this far past each end of the axis. */
const MARGIN = 20;
const LETTER_WIDTH = 6;
const WIDEST_CAPTION = 250;
const KIND_NOTES: Record<string, string> = { approval: "approval", auth: "sign-in", agent: "agent" };

export function Row({ row, axis }: { row: TimelineRow; axis: Axis }) {
  const indents = Math.min(row.depth, MOST_INDENTS);
  const isFailed = row.status === "failed" || row.went_wrong;
  // What a model or a person said tells more than their name.
  const isSpeech = row.summary !== null && (row.kind === "model" || row.kind === "user");
  const note = row.attempt ? `#${row.attempt}` : row.kind && row.kind !== row.name && KIND_NOTES[row.kind];
  return (
    <div
      className="call"
      data-failed={isFailed || undefined}
      data-group={row.beneath > 0 || undefined}
      data-opens-turn={row.opens_turn ?? undefined}
      data-context={row.is_context || undefined}
    >
      <div className="call-cells">
        <span className="call-title" title={[row.name, row.summary].filter(Boolean).join(": ")}>
          <span className="call-indent" style={{ "--indents": indents } as CSSProperties}>
            {row.depth > MOST_INDENTS && <span className="num">{row.depth}</span>}
          </span>
          <span className="call-fold">
            {row.call !== null && row.beneath > 0 && (row.is_folded ? <ChevronRight /> : <ChevronDown />)}
          </span>
          {isFailed ? <StatusIcon status="failed" /> : <KindIcon kind={row.kind ?? "run"} />}
          {row.opens_turn !== null && <span className="call-turn small num">Turn {row.opens_turn}</span>}
          <span className="call-name clip" data-leads={(row.summary !== null && !isSpeech) || undefined}>
            {isSpeech ? row.summary : row.name}
          </span>
          {row.summary !== null &&
            !isSpeech &&
            (row.is_path ? (
              <PathText className="call-summary soft" path={row.summary} />
            ) : (
              <span className="call-summary soft clip">{row.summary}</span>
            ))}
          <span className="visually-hidden">
            , {[row.kind ?? "run", !isFailed && row.status].filter(Boolean).join(", ")},{" "}
          </span>
          {note && (
            <span className="call-note small muted" data-attempt={row.attempt ?? undefined}>
              {note}
            </span>
          )}
        </span>
        <span className="call-time soft">{row.duration_ms !== null && formatDuration(row.duration_ms)}</span>
        <span className="call-cost muted">
          {(row.cost_usd !== null || row.unpriced_calls > 0) && formatCost(row.cost_usd, row.unpriced_calls)}
        </span>
      </div>
      <div className="call-track">
        <div>
          <Bar row={row} axis={axis} />
        </div>
      </div>
    </div>
  );
}

function Bar({ row, axis }: { row: TimelineRow; axis: Axis }) {
  const [from, to] = [axis.x(row.from_ms), axis.x(row.to_ms)];
  if (to < -MARGIN) return <ChevronLeft className="bar-away" style={{ left: -MARGIN }} />;
  if (from > axis.width + MARGIN) return <ChevronRight className="bar-away" style={{ left: axis.width }} />;
  const edge = (x: number) => clamp(x, -2 * MARGIN, axis.width + 2 * MARGIN);
  const [left, right] = [edge(from), Math.max(edge(to), edge(from) + 3)];
  const isBracket = row.beneath > 0 && (row.kind === null || ["node", "agent", "span"].includes(row.kind));
  const isWait = row.kind === "approval" || row.kind === "auth" || row.kind === "user";
  const marks = row.marks.map((mark) => ({ mark, x: axis.x(mark.at_ms) })).filter(({ x }) => x === edge(x));

  const finding = row.finding?.[0].replaceAll("-", " ");
  const caption = row.is_folded ? plural(row.beneath, "call") : row.caption;
  const visible = Math.min(right, axis.width) - Math.max(left, 0);
  const fits = (text: string) => !isBracket && marks.length === 0 && text.length * LETTER_WIDTH + 16 < visible;
  const waited = isWait && row.duration_ms !== null ? formatDuration(row.duration_ms) : null;
  const clearance = marks.length ? 13 : 7;
  const reach = [Math.min(left, ...marks.map(({ x }) => x)), Math.max(right, ...marks.map(({ x }) => x))] as const;
  const [before, after] = [reach[0] + MARGIN - clearance - 4, axis.width + MARGIN - reach[1] - clearance - 4];
  const needed =
    (finding ? (finding.length + 4) * LETTER_WIDTH : 0) +
    Math.min((caption?.length ?? 0) * LETTER_WIDTH, WIDEST_CAPTION);
  const side: CSSProperties =
    Math.max(before, after) < Math.min(needed, 90)
      ? { left: Math.max(left, 0) + 6, maxWidth: visible - 12, background: "var(--bg)" }
      : after >= Math.min(needed, before)
        ? { left: reach[1] + clearance, maxWidth: after }
        : { right: axis.width - reach[0] + clearance, maxWidth: before };

  return (
    <>
      <div
        className={isBracket ? "bracket" : `bar fill fill-${row.kind}`}
        data-status={row.status}
        style={{ left, width: right - left }}
      >
        {waited && fits(waited) && !side.background && <b className="num small">{waited}</b>}
      </div>
      {(finding || caption) && (
        <div className="bar-label small" style={side}>
          {row.finding && (
            <b className={`text-${SEVERITIES[row.finding[1]].tone}`}>
              <SeverityIcon severity={row.finding[1]} />
              {finding}
            </b>
          )}
          {caption && !finding?.endsWith(caption) && (
            <span className="clip" style={{ maxWidth: WIDEST_CAPTION }} title={caption}>
              {caption}
            </span>
          )}
        </div>
      )}
      {marks.map(({ mark, x }) => (
        <span key={mark.event} className="bar-mark" data-event={mark.event} style={{ left: x }}>
          <MarkIcon kind={mark.kind} />
        </span>
      ))}
    </>
  );
}
