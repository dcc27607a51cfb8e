import { FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import type { ChangedFiles } from "../bindings/ChangedFiles";
import type { FileHistory } from "../bindings/FileHistory";
import { useAnswer } from "../bridge/api";
import { useTimes } from "../bridge/library";
import { Chip, DetailHead, Failure, PathText, Section, Segmented } from "../components";
import { LineCounts } from "../components/outcomes";
import { formatCount, plural, sentenceCase } from "../format";
import { go, type Selection, select } from "../state/view";
import { CallButton } from "./CallButton";
import { Diff } from "./Diff";

/** With more turns than this, a file's versions are picked from a menu. */
const MOST_SEGMENTS = 3;

interface ChangesProps {
  runId: string;
  selection: Selection;
  findings: ReactNode;
}

/** The files that the run or a turn changed, and the diffs of one of them. */
export function ChangesDetail({ runId, selection, findings }: ChangesProps) {
  const { file = null, turn = null, call } = selection;
  const ofTurn = file === null ? turn : null;
  const { data: files, error } = useAnswer("conversation.files", { run_id: runId, turn: ofTurn }, { keep: true });
  const request = file === null ? null : { run_id: runId, file, turn };
  const { data: history } = useAnswer("conversation.file", request, { keep: true });
  if (error) return <Failure error={error} />;
  if (!files) return null;
  const list = <FileList files={files} current={file} turn={ofTurn} />;
  if (file === null || !history) {
    const title = `${plural(files.total, "file")} changed`;
    return (
      <>
        <DetailHead
          icon={<FileDiff />}
          kind={ofTurn ? `Changes · turn ${ofTurn}` : "Changes · whole run"}
          title={title}
        />
        {list}
      </>
    );
  }
  const selected = history.diffs.filter((diff) => diff.call === call);
  return (
    <>
      <DetailHead
        icon={<FileDiff />}
        kind={history.turn ? `Change · turn ${history.turn}` : "Change"}
        title={<span className="changes-path">{file}</span>}
      >
        {history.is_checked !== null &&
          (history.is_checked ? "A check passed after this turn’s edits." : "No check has passed since this edit.")}
      </DetailHead>
      {findings}
      <Section
        title={`Changed in ${plural(Math.max(1, history.turns.length), "turn")}`}
        aside={<Turns file={file} history={history} />}
      >
        <div className="stack">
          {(selected.length ? selected : history.diffs).map((diff) => (
            <div key={diff.call} className="stack changes-diff">
              <div className="row small">
                <span className="muted">{sentenceCase(diff.change)}</span>
                {diff.edits && <LineCounts {...diff.edits} />}
                <span className="push">
                  <CallButton call={diff}>Show the call</CallButton>
                </span>
              </div>
              {diff.edits ? (
                <Diff edits={diff.edits} />
              ) : (
                <code className="code plain-text long-text">{diff.summary}</code>
              )}
            </div>
          ))}
          {selected.length > 0 && history.diffs.length > 1 && (
            <button type="button" className="link" onClick={() => select({ file, turn: turn ?? undefined })}>
              Show all {history.diffs.length} edits of this turn
            </button>
          )}
          {history.diffs_left_out > 0 && (
            <span className="muted">{plural(history.diffs_left_out, "earlier edit")} not shown</span>
          )}
        </div>
      </Section>
      {list}
      <OtherRuns runId={runId} path={history.path} />
    </>
  );
}

function Turns({ file, history: { turns, turn } }: { file: string; history: FileHistory }) {
  if (turn === null || turns.length < 2) return null;
  const pick = (turn: number) => select({ file, turn }, { replace: true });
  const options = turns.map((value) => ({ value, label: `Turn ${value}` }));
  if (turns.length <= MOST_SEGMENTS) return <Segmented label="Turn" value={turn} options={options} onChange={pick} />;
  return (
    <select className="field" aria-label="Turn" value={turn} onChange={(event) => pick(Number(event.target.value))}>
      {options.map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

function FileList({
  files: { files, total },
  current,
  turn,
}: {
  files: ChangedFiles;
  current: string | null;
  turn: number | null;
}) {
  return (
    <Section title={current === null ? "Files" : `All ${plural(total, "file")}`} aside="lines">
      {files.map(({ file, change, added, removed }) => (
        <button
          key={file}
          type="button"
          className="evidence changes-file row"
          aria-current={file === current || undefined}
          onClick={() => {
            select({ file, turn: turn ?? undefined });
            document.getElementById("detail")?.scrollTo(0, 0);
          }}
        >
          <PathText className="mono" path={file} />
          {change === "created" && <Chip>new</Chip>}
          {change === "deleted" && <Chip>deleted</Chip>}
          <span className="push">
            <LineCounts added={added} removed={removed} />
          </span>
        </button>
      ))}
      {total > files.length && <p className="muted">`rastro changes` lists all {formatCount(total)}.</p>}
    </Section>
  );
}

function OtherRuns({ runId, path }: { runId: string; path: string }) {
  const times = useTimes();
  const { data: runs } = useAnswer("conversation.also_changed_by", { run_id: runId, path });
  if (!runs?.length) return null;
  return (
    <Section title="Also changed by">
      {runs.map(({ run_id, name, started_at }) => (
        <button
          key={run_id}
          type="button"
          className="evidence row"
          onClick={() => go({ run: run_id, selection: { file: null } })}
        >
          <span className="clip">{name ?? run_id}</span>
          <span className="push muted num">{started_at && times.day(started_at)}</span>
        </button>
      ))}
    </Section>
  );
}
