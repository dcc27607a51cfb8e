import { StickyNote, Tag, Trash2 } from "lucide-react";
import { type FormEvent, useId, useRef, useState } from "react";
import type { Note } from "../bindings/Note";
import { act, useAnswer } from "../bridge/api";
import { openCall, useTimes } from "../bridge/library";
import { Button, Chip, EmptyState, Failure, Section } from "../components";
import { formatCount } from "../format";
import { keyLabel, useCommands } from "../state/commands";
import { go } from "../state/view";
import { onFirstClick } from "./clicks";
import "./review.css";

interface Subject {
  runId: string;
  callId: string | null;
  attempt?: number | null;
}

/** The notes on a call, or on the run itself, as a `Section` of the detail panel. */
export function NoteEditor({ runId, callId, attempt = null }: Subject) {
  const { data } = useAnswer("review.notes", { on: [runId, callId], attempt, start: 0 });
  return (
    <Section title={callId === null ? "Notes on the run" : "Notes"} aside={<kbd>n</kbd>}>
      <div className="stack">
        {data?.notes.map((note) => (
          <NoteCard key={note.note_id} note={note} />
        ))}
        <NoteForm
          key={`${runId} ${callId} ${attempt}`}
          runId={runId}
          callId={callId}
          attempt={attempt}
          tags={data?.tags ?? []}
        />
      </div>
    </Section>
  );
}

/** What was typed and not yet saved, so that looking at another step loses nothing. */
const drafts = new Map<string, { text: string; tag: string }>();
const BLANK = { text: "", tag: "" };

function NoteForm({ runId, callId, attempt, tags }: Required<Subject> & { tags: string[] }) {
  const place = JSON.stringify([runId, callId, attempt]);
  const [draft, setDraft] = useState(drafts.get(place) ?? BLANK);
  const field = useRef<HTMLTextAreaElement>(null);
  const knownTags = useId();
  const isBlank = !draft.text.trim() && !draft.tag.trim();
  useCommands([{ title: "Write a note", keys: ["n"], group: "Review", run: () => field.current?.focus() }]);

  function edit(change: Partial<typeof BLANK>) {
    drafts.set(place, { ...draft, ...change });
    setDraft({ ...draft, ...change });
  }
  const leave = () => document.activeElement instanceof HTMLElement && document.activeElement.blur();
  async function save(event: FormEvent) {
    event.preventDefault();
    if (isBlank) return;
    edit(BLANK);
    leave();
    const saved = await act("review.add_note", { run_id: runId, call_id: callId, attempt, ...draft });
    if (!saved) edit(draft);
  }
  return (
    <form
      className="review-note-form stack"
      onSubmit={save}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void save(event);
        if (event.key === "Escape") {
          event.preventDefault();
          leave();
        }
      }}
    >
      <textarea
        ref={field}
        className="field"
        rows={2}
        aria-label="Note"
        placeholder="What went wrong here, or right?"
        value={draft.text}
        onChange={(event) => edit({ text: event.target.value })}
      />
      <div className="row">
        <input
          className="field"
          aria-label="Tag"
          placeholder="Tag, such as wrong-tool"
          list={knownTags}
          value={draft.tag}
          onChange={(event) => edit({ tag: event.target.value })}
        />
        <datalist id={knownTags}>
          {tags.map((tag) => (
            <option key={tag} value={tag} />
          ))}
        </datalist>
        <Button type="submit" disabled={isBlank} title={keyLabel("Mod+Enter")}>
          Add note
        </Button>
      </div>
    </form>
  );
}

function NoteCard({ note, attempt = 1, withPlace }: { note: Note; attempt?: number; withPlace?: boolean }) {
  const times = useTimes();
  const [isDeleting, setDeleting] = useState(false);
  function open() {
    go({ params: { reviewTab: "queue" } }, { replace: true });
    openCall(note.run_id, note.call_id, "review", null, attempt > 1 ? attempt : null);
  }
  return (
    <div className="review-note">
      <div className="row">
        {withPlace && (
          <button type="button" className="link clip" onClick={open}>
            {note.run_id}
            {note.call_id !== null && ` › ${note.call_id}`}
            {attempt > 1 && `, attempt ${attempt}`}
          </button>
        )}
        {note.tag && (
          <Chip tone="accent" icon={Tag}>
            {note.tag}
          </Chip>
        )}
        <span className="push muted small num">{times.day(note.noted_at)}</span>
        <Button
          small
          variant={isDeleting ? "danger" : "quiet"}
          icon={Trash2}
          label={isDeleting ? undefined : "Delete this note"}
          onBlur={() => setDeleting(false)}
          onClick={onFirstClick(() =>
            isDeleting ? act("review.delete_note", { note_id: note.note_id }) : setDeleting(true),
          )}
        >
          {isDeleting ? "Delete for good" : undefined}
        </Button>
      </div>
      <p>{note.text}</p>
    </div>
  );
}

export function AllNotes({ filter }: { filter: string }) {
  const [start, setStart] = useState(0);
  const { data, error } = useAnswer("review.search_notes", { filter, start }, { keep: true });
  if (error) return <Failure error={error} />;
  if (!data) return null;
  if (data.total === 0 && filter) {
    const clear = <Button onClick={() => go({ filter: "" })}>Clear the search</Button>;
    return <EmptyState icon={StickyNote} title="No note matches" actions={clear} />;
  }
  if (data.total === 0) {
    return (
      <EmptyState
        icon={StickyNote}
        title="No notes yet"
        actions={<Button onClick={() => go({ params: { reviewTab: "queue" } })}>Go to the queue</Button>}
      >
        Choose a step of any run and press <kbd>n</kbd>. A tag that reaches three runs becomes a pattern.
      </EmptyState>
    );
  }
  const attempts = new Map(data.attempts);
  const end = start + data.notes.length;
  return (
    <div className="review-scroll stack">
      {data.notes.map((note) => (
        <NoteCard key={note.note_id} note={note} attempt={attempts.get(note.note_id)} withPlace />
      ))}
      <div className="row">
        {start > 0 && <Button onClick={() => setStart(0)}>Latest</Button>}
        {end < data.total && <Button onClick={() => setStart(end)}>{formatCount(data.total - end)} older</Button>}
      </div>
    </div>
  );
}
