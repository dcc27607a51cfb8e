import { Copy, Download, Ellipsis, FileCode, FileText, PanelRight, Trash2 } from "lucide-react";
import { useState } from "react";
import type { ReportFormat } from "../bindings/ReportFormat";
import type { RunRow } from "../bindings/RunRow";
import { act } from "../bridge/api";
import { Button, Dialog, Menu } from "../components";
import { plural } from "../format";
import { useFrameCommands } from "../state/commands";
import { copy, notify } from "../state/notices";
import { go, select } from "../state/view";

export function RunMenu({ run }: { run: RunRow }) {
  const { run_id } = run;
  const [isAsking, setAsking] = useState(false);

  async function exportRun() {
    const path = await act("run.export", { run_id });
    if (path) notify(`Exported to ${path}`);
  }

  async function saveReport(format: ReportFormat) {
    const [path, pictures] = (await act("run.save_report", { run_id, format })) ?? [];
    if (path) notify(`Saved ${path}.${pictures ? " Its text is masked, but its pictures are not." : ""}`);
  }

  async function forget() {
    setAsking(false);
    if ((await act("run.forget", { run_id })) === undefined) return;
    notify(`Forgot ${run_id}`);
    go({ run: null }, { replace: true });
  }

  const entries = [
    { label: "Show the run’s details", icon: PanelRight, run: () => select({ run: true }) },
    { label: "Copy the run’s id", icon: Copy, run: () => copy(run_id) },
    { label: "Save a report…", icon: FileText, startsGroup: true, run: () => saveReport("html") },
    { label: "Save a report as Markdown…", icon: FileCode, run: () => saveReport("markdown") },
    { label: "Export the run…", icon: Download, run: exportRun },
    { label: "Forget the run…", icon: Trash2, startsGroup: true, run: () => setAsking(true) },
  ];
  useFrameCommands(entries.map(({ label, run }) => ({ title: label, run })));

  const actions = (
    <>
      <Button autoFocus onClick={() => setAsking(false)}>
        Keep it
      </Button>
      <Button variant="danger" onClick={forget}>
        Forget for good
      </Button>
    </>
  );
  return (
    <>
      <Menu entries={entries}>
        <Button variant="quiet" icon={Ellipsis} label="More for this run" />
      </Menu>
      {isAsking && (
        <Dialog title="Forget this run?" actions={actions} onClose={() => setAsking(false)}>
          <p className="forget-warning">
            <b>{run.name ?? run_id}</b> {run.name && `(${run_id})`} is deleted from the library, with its{" "}
            {plural(run.events, "event")}, its notes and its copies of artifacts. This cannot be undone. Your own log
            files are not touched.
          </p>
        </Dialog>
      )}
    </>
  );
}
