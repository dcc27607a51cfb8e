import { FileSearch, FileUp } from "lucide-react";
import { useRef, useState } from "react";
import type { ApprovalLookup } from "../bindings/ApprovalLookup";
import type { ArtifactStanding } from "../bindings/ArtifactStanding";
import { ask, useAnswer } from "../bridge/api";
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
  attempted: "No. A call tried to use it, and failed.",
  revoked: "Not any more. It was approved, and later denied.",
  unrecorded: "Unknown. It was put to a person, and the log lacks their answer.",
  draft: "No. Nobody was asked about it.",
};

function answer({ standing, ambiguous, proven, by_path }: ApprovalLookup) {
  if (ambiguous) return "Several files have a hash that starts like this. Give more of it.";
  if (!standing) return "No. No run here names these bytes.";
  if (proven) return ANSWERS[standing];
  return `${ANSWERS[standing]} That rests on ${by_path ? "its path alone" : "a shortened hash"}, so it is no proof.`;
}

/** A pasted hash, or a file with its hash or with why it has none. */
interface Asked {
  name?: string;
  text?: string;
  problem?: string;
}

const MOST_FILES = 20;

async function hashed(path: string | null): Promise<Asked[]> {
  try {
    const file = await ask("artifacts.hash_file", { path });
    return file ? [{ name: file.name, text: file.reference }] : [];
  } catch (error) {
    return [{ name: path?.split(/[\\/]/).pop(), problem: (error as Error).message }];
  }
}

/** Answers for a pasted hash, or for each dropped or chosen file, across all runs. */
export function Lookup({ autoFocus, onLeave }: { autoFocus?: boolean; onLeave?: () => void }) {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<Asked[]>([]);
  const zone = useRef<HTMLDivElement>(null);
  async function hashFiles(paths: (string | null)[]) {
    const found = (await Promise.all(paths.slice(0, MOST_FILES).map(hashed))).flat();
    if (found.length === 0) return;
    const rest = paths.length > MOST_FILES ? [{ problem: `Only the first ${MOST_FILES} files were looked up.` }] : [];
    setText("");
    setFiles([...found, ...rest]);
  }
  const isOver = useDropTarget(zone, hashFiles);
  const asked = text.trim() ? [{ text }] : files;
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
        onChange={(event) => {
          setText(event.target.value);
          setFiles([]);
        }}
      />
      <div className="row muted">
        <FileUp />
        <span>
          or drop files here, or{" "}
          <button type="button" className="link" onClick={() => hashFiles([null])}>
            choose one
          </button>
        </span>
      </div>
      <div role="status" className="stack">
        {asked.map((one: Asked) => (
          <Answer key={`${one.name} ${one.text}`} asked={one} onLeave={onLeave} />
        ))}
      </div>
    </div>
  );
}

function Answer({ asked: { name, text, problem }, onLeave }: { asked: Asked; onLeave?: () => void }) {
  const times = useTimes();
  const { data: lookup, error } = useAnswer("artifacts.look_up", text ? { text } : null);
  if (!lookup)
    return (problem || error) && <p className={name ? "text-error" : "muted"}>{problem ?? error?.message}</p>;
  const { icon: Icon = FileSearch, tone } = STANDINGS[lookup.standing ?? "draft"];
  const links = lookup.approvals.length
    ? lookup.approvals.map((row) => ({
        key: `${row.run_id} ${row.call_id} ${row.requested_at}`,
        run: row.run_id,
        note: `${[row.verdict, row.action, row.actor ?? row.role].filter(Boolean).join(" · ")} · ${times.day(row.requested_at)}`,
        open: () => openCall(row.run_id, row.call_id, "approvals", "approval", row.attempt),
      }))
    : lookup.artifacts.map((row) => ({
        key: `${row.run_id} ${row.artifact_ref}`,
        run: row.run_id,
        note: row.path,
        open: () => go({ run: row.run_id, view: "artifacts", selection: { artifact: row.artifact_ref } }),
      }));
  return (
    <div className="artifact-answer stack" data-tone={tone}>
      {(name ?? lookup.name) && <span className="mono clip">{name ?? lookup.name}</span>}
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
