import { useEffect, useEffectEvent, useRef } from "react";
import type { CallId } from "../bindings/CallId";
import type { TimelineRow } from "../bindings/TimelineRow";
import type { TimelineScope } from "../bindings/TimelineScope";
import { ask, useAnswer } from "../bridge/api";
import { usePage } from "../components";
import { useCategory } from "../search/CategoryChips";
import { useCommands } from "../state/commands";
import { notifyError } from "../state/notices";
import { select, useParam, useView } from "../state/view";
import type { Span } from "./axis";

/** A parameter that holds for one run, and is dropped when it is set for another. */
export function useRunParam<T extends number[] | string[] | boolean | null>(name: string, runId: string, fallback: T) {
  const [kept, keep] = useParam<{ run: string; value: T } | null>(name, null);
  return [kept?.run === runId ? kept.value : fallback, (value: T) => keep({ run: runId, value })] as const;
}

const selectionOf = (row: TimelineRow) => (row.call === null ? { run: true as const } : { call: row.call });

/** The rows on screen, which of them is selected, and the keys that move and fold. */
export function useRows(runId: string, during: Span | null, hides_plain_spans: boolean) {
  const filter = useView((state) => state.filter);
  const selection = useView((state) => state.selection);
  const category = useCategory();
  const [folded, setFolded] = useRunParam<boolean>("timelineFolded", runId, false);
  const [toggled, setToggled] = useRunParam<CallId[]>("timelineToggled", runId, []);
  const scope: TimelineScope = { run_id: runId, filter, category, folded, toggled, hides_plain_spans };
  const { page, onFirstRow } = usePage();
  const { data, error } = useAnswer("run.timeline", { scope, page, during }, { keep: true });
  const rowAt = (index: number) => data?.rows[index - data.start];

  const { call } = selection;
  const onPage = data?.rows.findIndex((row) => row.call === call) ?? -1;
  const { data: place } = useAnswer("run.row_of_call", call === undefined ? null : { scope, call });
  const located = place?.is === "shown" ? place.row : undefined;
  const active = selection.run ? 0 : data && onPage >= 0 ? data.start + onPage : located;

  const toggle = (call: CallId) =>
    setToggled(toggled.includes(call) ? toggled.filter((other) => other !== call) : [...toggled, call]);
  function foldAll(all: boolean) {
    setFolded(all);
    setToggled([]);
  }

  // What is selected elsewhere, such as in the story, is unfolded to.
  const unfold = useEffectEvent((under: CallId) => (folded ? foldAll(false) : toggle(under)));
  const hiddenUnder = place?.is === "folded" ? place.under : undefined;
  useEffect(() => {
    if (hiddenUnder !== undefined) unfold(hiddenUnder);
  }, [hiddenUnder]);

  const lastMove = useRef(0);
  async function activate(index: number, byKey: boolean) {
    const move = ++lastMove.current;
    const one = () => ask("run.timeline", { scope, page: { start: index, count: 1 }, during });
    const row = rowAt(index) ?? (await one().catch(notifyError))?.rows[0];
    if (row && move === lastMove.current) select(selectionOf(row), { replace: byKey && active !== undefined });
  }

  function step(by: number) {
    const index = active === undefined ? 1 : active + by;
    if (data && index >= 0) void activate(Math.min(index, data.total - 1), true);
  }

  const selected = active === undefined ? undefined : rowAt(active);
  function left() {
    if (selected?.call == null) return;
    if (selected.beneath > 0 && !selected.is_folded) toggle(selected.call);
    else select(selected.parent === null ? { run: true } : { call: selected.parent }, { replace: true });
  }
  function right() {
    if (selected?.is_folded && selected.call !== null) toggle(selected.call);
    else if (selected?.beneath) step(1);
  }

  const group = "Timeline";
  useCommands([
    { title: "Next call", keys: ["j", "ArrowDown"], group, run: () => step(1) },
    { title: "Previous call", keys: ["k", "ArrowUp"], group, run: () => step(-1) },
    { title: "First row", keys: ["Home"], group, run: () => activate(0, true) },
    { title: "Last row", keys: ["End"], group, run: () => data && activate(data.total - 1, true) },
    { title: "Fold, or go to the parent", keys: ["ArrowLeft"], group, run: left },
    { title: "Unfold", keys: ["ArrowRight"], group, run: right },
    {
      title: "Fold every call",
      group,
      run: () => {
        select({});
        foldAll(true);
      },
    },
    { title: "Unfold every call", group, run: () => foldAll(false) },
    { title: "Go to the detail", keys: ["Enter"], group, run: () => document.getElementById("detail")?.focus() },
  ]);

  return {
    scope,
    data,
    error,
    rowAt,
    active,
    // Another filter brings the selection back into view, as another selection does.
    activeKey: JSON.stringify([selection, filter, category]),
    selected,
    isSelectionHidden: place?.is === "filtered_out",
    activate,
    toggle,
    onFirstRow,
  };
}
