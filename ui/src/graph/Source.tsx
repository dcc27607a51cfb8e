import { FileCog, Info, TriangleAlert } from "lucide-react";
import type { GraphSource } from "../bindings/GraphSource";
import { act, useAnswer } from "../bridge/api";
import { Button, Menu } from "../components";
import { fileName } from "../format";
import { useCommands } from "../state/commands";

const LOOK_AGAIN_MS = 2000;

/** Where the run's graph comes from. Asking takes up a file that has appeared or changed, so it is asked again and again. */
export const useGraphSource = (run_id: string | null) =>
  useAnswer("graph.source", run_id === null ? null : { run_id }, { everyMs: LOOK_AGAIN_MS }).data;

export function SourceMenu({ runId, source }: { runId: string; source: GraphSource | undefined }) {
  const choose = (picks: boolean) => () => void act("graph.choose", { run_id: runId, picks });
  const entries = [
    { label: "Choose this run’s graph file…", run: choose(true) },
    { label: "Undo the choice of graph", disabled: !source?.is_chosen, run: choose(false) },
  ];
  useCommands(entries.map(({ label, ...command }) => ({ title: label, ...command })));
  return (
    <Menu entries={entries}>
      <Button small icon={FileCog} label="Graph file" />
    </Menu>
  );
}

/** What the drawing lacks, and why. */
export function Notes({ source, leftOut }: { source?: GraphSource; leftOut: string[] }) {
  return (
    <div className="graph-notes" role="status">
      {source?.passed_over.map(({ file, cause }) => (
        <p key={`${file} ${cause}`} className="row" title={file}>
          <TriangleAlert className="icon-warning" />
          <span>
            <b>{fileName(file)}</b>: {cause}.
          </span>
        </p>
      ))}
      {leftOut.map((note) => (
        <p key={note} className="row">
          <Info />
          <span>{note}</span>
        </p>
      ))}
    </div>
  );
}
