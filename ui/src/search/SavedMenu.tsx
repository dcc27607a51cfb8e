import { Bookmark, BookmarkPlus, ChevronDown, Search, Trash2 } from "lucide-react";
import { type FormEvent, useState } from "react";
import type { Question } from "../bindings/Question";
import { act } from "../bridge/api";
import { useSettings } from "../bridge/library";
import { Button, Dialog, Menu, type MenuEntry } from "../components";
import { search } from "../runs/list";
import { useFrameCommands } from "../state/commands";
import { go, useView } from "../state/view";
import { QUESTIONS } from "./questions";

export function SavedMenu() {
  const filter = useView((state) => state.filter);
  const searches = Object.entries(useSettings()?.searches ?? {}) as [string, string][];
  const [isEditing, setEditing] = useState(false);
  const entries: MenuEntry[] = [
    ...Object.entries(QUESTIONS).map(([question, { title }]) => ({
      label: title,
      run: () => go({ view: "answer", params: { question: question as Question } }),
    })),
    ...searches.map(([name, saved], index) => ({
      label: name,
      icon: Search,
      hint: saved,
      startsGroup: index === 0,
      run: () => search(saved),
    })),
    {
      label: filter || searches.length === 0 ? "Save this search…" : "Edit the saved searches…",
      icon: BookmarkPlus,
      startsGroup: true,
      disabled: !filter && searches.length === 0,
      run: () => setEditing(true),
    },
  ];
  useFrameCommands(
    entries.map(({ label, hint, disabled, run }) => ({ title: hint ? `Search: ${label}` : label, disabled, run })),
  );
  return (
    <>
      <Menu entries={entries}>
        <Button icon={Bookmark} aria-label="Saved questions">
          <span className="wide-only">Saved questions</span>
          <ChevronDown />
        </Button>
      </Menu>
      {isEditing && <SearchesDialog filter={filter} searches={searches} onClose={() => setEditing(false)} />}
    </>
  );
}

function SearchesDialog({
  filter,
  searches,
  onClose,
}: {
  filter: string;
  searches: [string, string][];
  onClose: () => void;
}) {
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  async function save(event: FormEvent) {
    event.preventDefault();
    if ((await act("search.save_search", { name, filter })) !== undefined) onClose();
  }
  return (
    <Dialog title="Saved searches" onClose={onClose}>
      <div className="stack">
        {filter && (
          <form className="stack save-search" onSubmit={save}>
            <code className="soft">{filter}</code>
            <div className="row">
              <input
                autoFocus
                className="field"
                aria-label="Name"
                placeholder="A name for it"
                maxLength={80}
                value={typed}
                onChange={({ target }) => setTyped(target.value)}
              />
              <Button type="submit" variant="primary" disabled={!name}>
                {searches.some(([known]) => known === name) ? "Replace" : "Save"}
              </Button>
            </div>
          </form>
        )}
        {searches.map(([name, saved]) => (
          <div key={name} className="row">
            <b className="clip">{name}</b>
            <code className="muted clip">{saved}</code>
            <Button
              className="push"
              variant="quiet"
              icon={Trash2}
              label={`Delete ${name}`}
              onClick={() => act("search.delete_search", { name })}
            />
          </div>
        ))}
      </div>
    </Dialog>
  );
}
