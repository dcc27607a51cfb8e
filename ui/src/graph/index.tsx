import { useAnswer } from "../bridge/api";
import "./graph.css";
import "./panels.css";

import { Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useRunFilter } from "../bridge/library";
import { EmptyState, Failure, Segmented } from "../components";
import { ToolsByUse } from "../conversation/ToolsByUse";
import { fileName, plural } from "../format";
import { useParam, useView } from "../state/view";
import { Board } from "./Board";
import { Scrubber } from "./Scrubber";

const SCOPES = [
  { value: "one", label: "This run" },
  { value: "all", label: "All runs" },
] as const;

/** The Graph view. With no run, it shows the graph file in the parameter `graphFile`. */
export function GraphView({ runId }: { runId: string | null }) {
  const [path] = useParam<string>("graphFile", "");
  const [scope, setScope] = useParam<"one" | "all">("graphRuns", "one");
  if (runId === null) return path ? <FileAlone key={path} path={path} /> : <NothingToDraw />;
  const Runs = scope === "one" ? OneRun : RunsTogether;
  return (
    <Runs runId={runId}>
      <Segmented label="Runs drawn" value={scope} options={SCOPES} onChange={setScope} />
    </Runs>
  );
}

function NothingToDraw() {
  return (
    <EmptyState icon={Workflow} title="Nothing to draw">
      A graph is drawn from the nodes, agents, models or tools of a run. A graph file also opens on its own.
    </EmptyState>
  );
}

function FileAlone({ path }: { path: string }) {
  // The file is read again and again, so that the audit follows the user's edits.
  const { data, error } = useAnswer("graph.file", { path }, { everyMs: 1500 });
  if (error) return <Failure error={error} />;
  if (!data) return null;
  return data.nodes.length ? <Board whole={data} runId={null} title={fileName(path)} /> : <NothingToDraw />;
}

interface RunProps {
  runId: string;
  children: ReactNode;
}

function OneRun({ runId, children }: RunProps) {
  const [until, setUntil] = useState<number | null>(null);
  const call = useView((state) => state.selection.call);
  const { data: whole, error } = useAnswer("graph.drawing", { run_id: runId, until: null });
  const { data: moment } = useAnswer("graph.drawing", { run_id: runId, until }, { keep: true });
  const { data: replay } = useAnswer("graph.replay", { run_id: runId });
  const { data: around } = useAnswer("graph.node_of", call === undefined ? null : { run_id: runId, call });
  if (error) return <Failure error={error} />;
  if (!whole || !replay) return null;
  if (!whole.nodes.length) return <NothingToDraw />;
  const isOneLoop = whole.basis === "calls" && whole.nodes.filter(({ kind }) => kind === "agent").length <= 1;
  if (isOneLoop) return <ToolsByUse runId={runId}>{children}</ToolsByUse>;
  // While a run grows, the two answers may be of different shapes for an instant.
  const fits =
    moment && (["nodes", "edges", "loops"] as const).every((part) => moment[part].length === whole[part].length);
  const marked = replay.stops.find(({ visit }) => visit === until)?.node ?? around;
  return (
    <>
      <Board whole={whole} drawing={fits ? moment : whole} runId={runId} marked={marked}>
        {children}
      </Board>
      {replay.stops.length > 1 && <Scrubber replay={replay} until={until} onChange={setUntil} />}
    </>
  );
}

function RunsTogether({ runId, children }: RunProps) {
  const filter = useRunFilter();
  const request = filter === undefined ? null : { run_id: runId, filter };
  const { data, error } = useAnswer("graph.together", request, { keep: true });
  if (error) return <Failure error={error} />;
  if (!data) return <EmptyState icon={Workflow} title="Adding up the runs of this graph…" />;
  if (!data.nodes.length) return <NothingToDraw />;
  return (
    <Board whole={data} runId={null} title={`${plural(data.runs, filter ? "filtered run" : "run")} of this graph`}>
      {children}
    </Board>
  );
}
