import { type MouseEvent, useRef } from "react";
import type { ContextGauge } from "../bindings/ContextGauge";
import type { ConversationTarget } from "../bindings/ConversationTarget";
import { useAnswer } from "../bridge/api";
import { useSize } from "../components";
import { formatCompact } from "../format";
import { select } from "../state/view";

const BASE = 40;
const TOP = 13;
const NUMBER_WIDTH = 24;
const LABEL_WIDTH = 70;

interface GaugeProps {
  runId: string;
  /** The turns on screen. */
  from?: number;
  to?: number;
  onPick: (target: ConversationTarget) => void;
}

/** How full the context was, request by request. A click leads to a turn or a check. */
export function Gauge({ runId, ...rest }: GaugeProps) {
  const { data } = useAnswer("conversation.gauge", { run_id: runId });
  if (!data) return null;
  return (
    <div className="gauge row">
      <div>
        Context
        <div className="muted num">peak {formatCompact(data.peak_tokens)} tokens</div>
      </div>
      <Chart gauge={data} {...rest} />
    </div>
  );
}

function Chart({ gauge, from, to, onPick }: Omit<GaugeProps, "runId"> & { gauge: ContextGauge }) {
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  const { tokens, turns, compactions, checks, peak_tokens } = gauge;
  const x = (position: number) => Math.round(position * (width - 2)) + 1;
  const steps = tokens.map(
    (count, at) => `V${BASE - (count / peak_tokens) * (BASE - TOP)}H${x((at + 1) / tokens.length)}`,
  );
  const line = `M1 ${BASE}${steps.join("")}`;
  const left = turns.findLast(([, turn]) => turn <= (from ?? 0))?.[0];
  const right = turns.find(([, turn]) => turn > (to ?? 0))?.[0] ?? 1;

  function pick({ clientX, clientY }: MouseEvent) {
    const bounds = box.current?.getBoundingClientRect();
    if (!bounds) return;
    const at = clientX - bounds.left;
    const check = checks.find(([position]) => clientY - bounds.top > BASE && Math.abs(x(position) - at) < 6);
    const turn = turns.findLast(([position]) => x(position) <= at);
    if (check) select({ call: check[2] });
    else if (turn) onPick({ turn: turn[1] });
  }

  const failed = checks.filter(([, result]) => result === "failed").length;
  return (
    <div ref={box} className="gauge-chart">
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the keys n and N go from turn to turn */}
      <svg
        width={width}
        height={BASE + 14}
        role="img"
        aria-label={`The context over the run, with ${compactions.length} compactions and ${failed} failed checks marked`}
        onClick={pick}
      >
        <path d={`${line}V${BASE}Z`} className="gauge-area" />
        <path d={line} className="gauge-line" />
        {turns.map(([position, turn], at) => {
          const room = x(turns[at + 1]?.[0] ?? 1) - x(position);
          return (
            <g key={turn}>
              {at > 0 && room > 3 && <path d={`M${x(position)} 2V${BASE}`} className="gauge-turn" />}
              {room >= NUMBER_WIDTH && (
                <text x={x(position) + 4} y={11}>
                  {turn}
                </text>
              )}
            </g>
          );
        })}
        {compactions.map((position, at) => (
          <g key={position}>
            <path d={`M${x(position)} 2V${BASE}`} className="gauge-compaction" />
            {x(compactions[at + 1] ?? 1) - x(position) > LABEL_WIDTH && (
              <text x={x(position) + 5} y={23}>
                compacted
              </text>
            )}
          </g>
        ))}
        {checks.map(([position, result, call]) => (
          <path
            key={call}
            d={`M${Math.min(x(position), width - 5)} ${BASE + 8}${result === "failed" ? "m-3-3l6 6m0-6l-6 6" : "m-3 0l2 3l4-6"}`}
            className={`gauge-${result}`}
          />
        ))}
        {left !== undefined && turns.length > 1 && (
          <rect
            x={x(left)}
            y={1}
            width={Math.max(2, x(right) - x(left))}
            height={BASE}
            rx={4}
            className="gauge-sight"
          />
        )}
      </svg>
    </div>
  );
}
