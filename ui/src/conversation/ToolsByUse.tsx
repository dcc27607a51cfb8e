import "./conversation.css";
import type { ReactNode } from "react";
import { useAnswer } from "../bridge/api";
import { filterTerm } from "../bridge/library";
import { Failure, Toolbar } from "../components";
import { formatCost, formatCount, formatDuration } from "../format";
import { notifyError } from "../state/notices";
import { go } from "../state/view";

const showCalls = (name: string) =>
  filterTerm("tool", name).then((filter) => go({ view: "timeline", filter, params: { category: null } }), notifyError);

/** Stands in for the graph of a run that has no nodes and one agent. */
export function ToolsByUse({ runId, children }: { runId: string; children: ReactNode }) {
  const { data: tools, error } = useAnswer("conversation.tools", { run_id: runId });
  if (error) return <Failure error={error} />;
  if (!tools) return null;
  const most = tools[0]?.calls ?? 1;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <section className="tool-use" aria-label="Tools by use" tabIndex={0} data-scrolls>
      <Toolbar>{children}</Toolbar>
      <p className="soft">
        This run is one agent in a loop, with no nodes, so it has no graph.{" "}
        {tools.length ? "These are its tools, by use." : "It called no tool."}
      </p>
      {tools.length > 0 && (
        <table className="table">
          <thead>
            <tr>
              <th>Tool</th>
              <th colSpan={2}>Calls</th>
              <th className="num">Went wrong</th>
              <th className="num">Time</th>
              <th className="num" title="What the model calls that asked for it cost, and the sub-agents that it ran">
                Cost of asking
              </th>
            </tr>
          </thead>
          <tbody>
            {tools.map(({ name, calls, went_wrong, duration_ms, cost_usd }) => (
              <tr key={name}>
                <td>
                  <button type="button" className="link" onClick={() => showCalls(name)}>
                    {name}
                  </button>
                </td>
                <td className="num">{formatCount(calls)}</td>
                <td className="tool-use-bar">
                  <span style={{ width: `${(100 * calls) / most}%` }}>
                    <i className="fill-tool" style={{ flexGrow: calls - went_wrong }} />
                    <i style={{ flexGrow: went_wrong }} />
                  </span>
                </td>
                <td className={`num ${went_wrong ? "text-error" : "muted"}`}>{formatCount(went_wrong)}</td>
                <td className="num">{formatDuration(duration_ms)}</td>
                <td className="num">{formatCost(cost_usd)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
