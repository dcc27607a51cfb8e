import { FileSearch, FileUp } from "lucide-react";
import { useRef, useState } from "react";
import type { ApprovalLookup } from "../bindings/ApprovalLookup";
import type { ArtifactStanding } from "../bindings/ArtifactStanding";
import { act, useAnswer } from "../bridge/api";
import { openCall, useTimes } from "../bridge/library";
import { Button, Dialog } from "../components";
import { useCommands } from "../state/commands";
import { useDropTarget } from "../state/drop";
import { go } from "../state/view";
import { STANDINGS } from "./marks";

export const QUESTION = "Was this one approved?";

const ANSWERS: Record<ArtifactStanding, string> = {
  approved: "Yes, it was approved.",
  unapproved: "No. It was used all the same.",
  pending: "Not yet. An answer is awaited.",
  denied: "No. It was denied.",
  expired: "No. The request expired.",
  draft: "No. Nobody was asked about it.",
};

function answer({ standing, ambiguous, proven }: ApprovalLookup) {
  if (ambiguous) return "Several files have a hash that starts like this. Give more of it.";
  if (!standing) return "No. No run here names these bytes.";
  return proven ? ANSWERS[standing] : `${ANSWERS[standing]} That rests on a shortened hash, so it is no proof.`;
}

/** Answers for a pasted hash, or a dropped or chosen file, across all runs. */
export function Lookup({ autoFocus, onLeave }: { autoFocus?: boolean; onLeave?: () => void }) {
  const [text, setText] = useState("");
  const zone = useRef<HTMLDivElement>(null);
  async function hashFile(path: string | null) {
    const reference = await act("artifacts.hash_file", { path });
    if (reference) setText(reference);
  }
  const isOver = useDropTarget(zone, ([path]) => path && hashFile(path));
  const { data, error } = useAnswer("artifacts.look_up", text.trim() ? { text } : null);
  return (
    <div ref={zone} className="artifact-lookup stack" data-over={isOver || undefined}>
      <input
        className="field mono"
        aria-label="Hash of a file"
        placeholder="Paste a hash"
        // biome-ignore lint/a11y/noAutofocus: the dialog has no other purpose
        autoFocus={autoFocus}
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="row muted">
        <FileUp />
        <span>
          or drop a file here, or{" "}
          <button type="button" className="link" onClick={() => hashFile(null)}>
            choose one
          </button>
        </span>
      </div>
      <div role="status">
        {error && <p className="muted">{error.message}</p>}
        {data && <Answer lookup={data} onLeave={onLeave} />}
      </div>
    </div>
  );
}

function Answer({ lookup, onLeave }: { lookup: ApprovalLookup; onLeave?: () => void }) {
  const times = useTimes();
  const { icon: Icon = FileSearch, tone } = STANDINGS[lookup.standing ?? "draft"];
  const links = lookup.approvals.length
    ? lookup.approvals.map((row) => ({
        key: `${row.run_id} ${row.call_id} ${row.requested_at}`,
        run: row.run_id,
        note: `${[row.verdict, row.action, row.actor ?? row.role].filter(Boolean).join(" · ")} · ${times.day(row.requested_at)}`,
        open: () => openCall(row.run_id, row.call_id, "approvals"),
      }))
    : lookup.artifacts.map((row) => ({
        key: `${row.run_id} ${row.artifact_ref}`,
        run: row.run_id,
        note: row.path,
        open: () => go({ run: row.run_id, view: "artifacts", selection: { artifact: row.artifact_ref } }),
      }));
  return (
    <div className="artifact-answer stack" data-tone={tone}>
      <b className="row">
        <Icon />
        {answer(lookup)}
      </b>
      {links.map(({ key, run, note, open }) => (
        <button
          key={key}
          type="button"
          className="artifact-answer-run"
          onClick={() => {
            open();
            onLeave?.();
          }}
        >
          <span className="link">{run}</span> <span className="soft">{note}</span>
        </button>
      ))}
    </div>
  );
}

/** Opens the question in a dialog. */
export function LookupButton({ iconOnly }: { iconOnly?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  useCommands([{ title: QUESTION, keys: ["h"], group: "Artifacts", run: () => setOpen(true) }]);
  return (
    <>
      <Button small icon={FileSearch} label={iconOnly ? QUESTION : undefined} onClick={() => setOpen(true)}>
        {iconOnly ? undefined : QUESTION}
      </Button>
      {isOpen && (
        <Dialog title={QUESTION} width={560} onClose={() => setOpen(false)}>
          <Lookup autoFocus onLeave={() => setOpen(false)} />
        </Dialog>
      )}
    </>
  );
}
