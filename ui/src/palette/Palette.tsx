import { useAnswer } from "../bridge/api";
import "./palette.css";
import { Command as CommandIcon, Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useTimes } from "../bridge/library";
import { Button, Dialog, KindIcon, StatusIcon } from "../components";
import { formatDuration } from "../format";
import { openRun, search } from "../runs/list";
import { currentCommands, keyLabel, useFrameCommands } from "../state/commands";
import { go, useView } from "../state/view";

const KEY = "Mod+k";

interface Entry {
  id: string;
  icon: ReactNode;
  title: string;
  aside: ReactNode;
  run: () => void;
}

export function Palette() {
  const [isOpen, setOpen] = useState(false);
  useFrameCommands([{ title: "List every command", keys: [KEY], group: "Anywhere", run: () => setOpen(true) }]);
  return (
    <>
      <Button aria-label={`Commands ${keyLabel(KEY)}`} onClick={() => setOpen(true)}>
        <span className="wide-only">Commands</span> <kbd>{keyLabel(KEY)}</kbd>
      </Button>
      {isOpen && <PaletteDialog onClose={() => setOpen(false)} />}
    </>
  );
}

/** The runs and calls among the entries are stale while they are those of what was typed before. */
function useEntries(typed: string): { entries: Entry[]; isStale: boolean } {
  const run_id = useView((state) => state.run);
  const times = useTimes();
  const [commands] = useState(() => currentCommands().filter(({ disabled, keys }) => !disabled && keys?.[0] !== KEY));
  const {
    data: found,
    isLoading,
    isPlaceholderData,
  } = useAnswer("search.lookup", typed ? { run_id, typed } : null, { keep: true });
  const words = typed.toLowerCase().split(/\s+/);
  const entries: Entry[] = [
    ...commands
      .filter(({ title }) => words.every((word) => ` ${title.toLowerCase()}`.includes(` ${word}`)))
      .map(({ title, keys, run }, index) => ({
        id: `command-${index}`,
        icon: <CommandIcon className="muted" />,
        title,
        aside: keys?.[0] && <kbd>{keyLabel(keys[0])}</kbd>,
        run,
      })),
    ...(found?.calls ?? []).map(({ call, kind, name, status, duration_ms }) => ({
      id: `call-${call}`,
      icon: <KindIcon kind={kind} />,
      title: name,
      aside: `${kind} call · ${status} · ${formatDuration(duration_ms)}`,
      run: () => go({ view: "timeline", selection: { call }, params: { category: null } }),
    })),
    ...(found?.runs ?? []).map((row, index) => ({
      id: `run-${index}`,
      icon: <StatusIcon status={row.status} inferred={row.status_inferred} />,
      title: row.name,
      aside: `run ${row.run_id} · ${times.day(row.started_at)}`,
      run: () => openRun(row.run_id),
    })),
  ];
  if (found?.is_filter)
    entries.push({
      id: "search-for",
      icon: <Search className="muted" />,
      title: `Search for ${typed}`,
      aside: null,
      run: () => search(typed),
    });
  return { entries, isStale: isLoading || isPlaceholderData };
}

function PaletteDialog({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const [wanted, setWanted] = useState(0);
  const [isEntered, setEntered] = useState(false);
  const { entries, isStale } = useEntries(typed.trim());
  const chosen = entries[Math.min(wanted, entries.length - 1)];

  function choose(entry: Entry) {
    onClose();
    // After the dialog has given the focus back, so that a command can move it on.
    requestAnimationFrame(() => requestAnimationFrame(entry.run));
  }

  // Enter waits for the answer to what was typed. Commands are never stale, and come first.
  const isDue = isEntered && (!isStale || Boolean(chosen?.id.startsWith("command")));
  const enter = useEffectEvent(() => {
    setEntered(false);
    if (chosen) choose(chosen);
  });
  useEffect(() => {
    if (isDue) enter();
  }, [isDue]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && !event.nativeEvent.isComposing) {
      event.preventDefault();
      return setEntered(true);
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!chosen || !step) return;
    event.preventDefault();
    const next = (entries.indexOf(chosen) + step + entries.length) % entries.length;
    setWanted(next);
    document.getElementById(entries[next]?.id ?? "")?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Dialog bare title="Commands" width={560} onClose={onClose}>
      <div className="palette-input row">
        <Search className="muted" />
        <input
          autoFocus
          role="combobox"
          aria-label="Find a command, run or call"
          aria-expanded
          aria-controls="palette"
          aria-activedescendant={chosen?.id}
          placeholder="Find a command, a run or a call"
          spellCheck={false}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setWanted(0);
            setEntered(false);
          }}
          onKeyDown={onKeyDown}
        />
      </div>
      <div id="palette" role="listbox" aria-label="Results" hidden={!chosen}>
        {entries.map((entry) => (
          <div
            key={entry.id}
            id={entry.id}
            className="option"
            role="option"
            tabIndex={-1}
            aria-selected={entry === chosen}
            onClick={() => choose(entry)}
            onKeyDown={onKeyDown}
          >
            {entry.icon}
            <span className="clip">{entry.title}</span>
            <span className="palette-aside push muted small clip">{entry.aside}</span>
          </div>
        ))}
      </div>
      {!chosen && !isStale && <p className="palette-none muted">Nothing has that name.</p>}
    </Dialog>
  );
}
