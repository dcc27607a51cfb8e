import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { act, useAnswer } from "../bridge/api";
import { useSettings } from "../bridge/library";
import { useLibrary } from "../bridge/watch";
import { Boundary, Dialog, Switch } from "../components";
import { fileName, formatCount, plural } from "../format";
import { KeysDialog } from "../palette/KeysDialog";
import { RemoteButton } from "../remote";
import { SourceSwitches } from "../sources";
import { useFrameCommands } from "../state/commands";
import { useView, type ViewId } from "../state/view";

const VIEW_HINTS: Partial<Record<ViewId, Record<string, string>>> = {
  conversation: { "j k": "move", n: "next turn", "→": "unfold", f: "find" },
  timeline: { "j k": "move", "w s": "zoom", "a d": "pan", f: "fit" },
};
const RUN_HINTS = { e: "next finding", "[ ]": "change run" };

export function StatusBar({ runs }: { runs: number | undefined }) {
  const loaded = useLibrary((library) => library.status?.loaded);
  const skipped = useLibrary((library) => (library.status?.shows_examples ? 0 : (library.status?.skipped ?? 0)));
  const isReady = useLibrary((library) => library.status !== undefined);
  const view = useView((state) => state.view);
  const utc = useSettings()?.window.utc ?? false;
  const listed = useAnswer("library.skipped_lines", skipped ? {} : null).data ?? [];
  // What is said of a whole file, such as a graph that is not used, is no skipped line.
  const summary = listed.every(({ line }) => line !== null)
    ? `${plural(skipped, "line")} skipped`
    : plural(skipped, "warning");
  const [dialog, setDialog] = useState<"keys" | "skipped">();
  const close = () => setDialog(undefined);
  const setUtc = (utc: boolean) => void act("library.set_utc", { utc });
  useFrameCommands([
    { title: "Show the keys", keys: ["?"], group: "Anywhere", run: () => setDialog("keys") },
    { title: utc ? "Show times in local time" : "Show times in UTC", run: () => setUtc(!utc) },
    { title: "List the skipped lines", disabled: skipped === 0, run: () => setDialog("skipped") },
  ]);

  return (
    <footer className="status-bar">
      <div className="status-count row num">
        {runs !== undefined && plural(runs, "run")}
        {loaded?.run_id && skipped === 0 && " · no lines skipped"}
        {skipped > 0 && (
          <button type="button" className="status-skipped row text-warning" onClick={() => setDialog("skipped")}>
            <TriangleAlert />
            {summary}
          </button>
        )}
      </div>
      <div className="hints">
        <button type="button" onClick={() => setDialog("keys")}>
          <kbd>?</kbd> all keys
        </button>
        {Object.entries(runs ? { ...VIEW_HINTS[view], ...RUN_HINTS } : {}).map(([keys, action]) => (
          <span key={keys}>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}{" "}
            {action}
          </span>
        ))}
      </div>
      {isReady && (
        <>
          <Boundary>
            <RemoteButton />
            <SourceSwitches />
          </Boundary>
          <Switch checked={utc} onChange={setUtc} title="Show times in UTC rather than local time">
            UTC
          </Switch>
        </>
      )}
      {dialog === "keys" && <KeysDialog onClose={close} />}
      {dialog === "skipped" && <SkippedDialog title={summary} total={skipped} onClose={close} />}
    </footer>
  );
}

function SkippedDialog({ title, total, onClose }: { title: string; total: number; onClose: () => void }) {
  const lines = useAnswer("library.skipped_lines", {}).data ?? [];
  return (
    <Dialog title={title} width={720} onClose={onClose}>
      <p className="soft">
        All the rest was read.{lines.length < total && ` These are the first ${formatCount(lines.length)}.`}
      </p>
      <table className="table skipped">
        <thead>
          <tr>
            <th>File</th>
            <th className="num">Line</th>
            <th>Cause</th>
          </tr>
        </thead>
        <tbody>
          {lines.map(({ file, line, cause }) => (
            <tr key={`${file} ${line} ${cause}`}>
              <td className="mono" title={file}>
                {fileName(file)}
              </td>
              <td className="num">{line}</td>
              <td>{cause}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Dialog>
  );
}
