import { useEffect, useRef } from "react";

export interface Command {
  /** What the palette and the list of keys call it. */
  title: string;
  /** `KeyboardEvent.key` values, such as `j`, `E` or `ArrowDown`, after `Mod+` (Ctrl or Cmd) or `Alt+` if needed. */
  keys?: string[];
  /** The heading in the list of keys. */
  group?: string;
  disabled?: boolean;
  run: () => void;
}

interface Source {
  current: Command[];
}

const frameSources = new Set<Source>();
const viewSources = new Set<Source>();

function useSource(sources: Set<Source>, commands: Command[]) {
  const source = useRef(commands);
  source.current = commands;
  useEffect(() => {
    sources.add(source);
    return () => void sources.delete(source);
  }, [sources]);
}

/** Adds keys and palette commands for as long as the component is shown. The list need not be memoised. */
export const useCommands = (commands: Command[]) => useSource(viewSources, commands);

/** The same for the frame, whose keys give way to a view's. */
export const useFrameCommands = (commands: Command[]) => useSource(frameSources, commands);

export const currentCommands = () => [...viewSources, ...frameSources].flatMap((source) => source.current);

export const isMac = navigator.platform.startsWith("Mac");

const KEY_SIGNS: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
  " ": "Space",
};

/** `Mod+k` as `Ctrl K`. */
export function keyLabel(key: string): string {
  const [, modifier, name = key] = key.match(/^(Mod|Alt)\+(.+)$/) ?? [];
  const sign = KEY_SIGNS[name] ?? name;
  if (!modifier) return sign;
  return `${modifier === "Alt" ? "Alt" : isMac ? "⌘" : "Ctrl"} ${sign.toUpperCase()}`;
}

function chord(event: KeyboardEvent): string {
  // On many keyboards `/`, `?` and the brackets are typed with AltGr or Option.
  const isSign = /^[^\p{L}\d]$/u.test(event.key);
  if (event.altKey) return isSign ? event.key : `Alt+${event.key}`;
  return event.ctrlKey || event.metaKey ? `Mod+${event.key}` : event.key;
}

function belongsToControl(key: string, target: Element): boolean {
  if (target.closest("[role=dialog], [role=alertdialog], [role=menu]")) return true;
  if (key.startsWith("Mod+")) return false;
  if (target.closest("textarea, select, input:not([type=range], [type=checkbox], [type=radio])")) return true;
  if (key === "Enter" || key === " ") return target.closest("button, a, summary, input, [role=button]") !== null;
  const moves = /^(Arrow|Page|Home$|End$)/.test(key);
  return moves && target.closest("input, [role=slider], [role=separator], [role=radiogroup], [data-scrolls]") !== null;
}

export function runKey(event: KeyboardEvent) {
  const key = chord(event);
  if (event.defaultPrevented || event.isComposing) return;
  if (event.target instanceof Element && belongsToControl(key, event.target)) return;
  const command = currentCommands().find(({ keys, disabled }) => !disabled && keys?.includes(key));
  if (!command) return;
  event.preventDefault();
  command.run();
}
