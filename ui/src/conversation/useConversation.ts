import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { ConversationLevel } from "../bindings/ConversationLevel";
import type { ConversationRow } from "../bindings/ConversationRow";
import type { ConversationScope } from "../bindings/ConversationScope";
import type { ConversationTarget } from "../bindings/ConversationTarget";
import type { RunRow } from "../bindings/RunRow";
import { ask, useAnswer } from "../bridge/api";
import { usePage } from "../components";
import { notifyError } from "../state/notices";
import { go, useParam, viewState } from "../state/view";

const USUAL_ROW_HEIGHT = 40;
/** The last turn opens under so many of the folded ones. */
const TURNS_ABOVE = 3;
const NEAR_THE_END = 24;

type Folds = { run: string; first_open_turn: number; toggled: string[] };

/** The rows on screen, what is folded, and the row that the keys act on. */
export function useConversation(run: RunRow) {
  const { run_id } = run;
  const [level] = useParam<ConversationLevel>("conversationLevel", "steps");
  const [kept] = useParam<Folds | null>("conversationFolds", null);
  // Turns that arrive later unfold too, and fold none that is being read.
  const [turnsAtFirst] = useState(run.turns);
  const { first_open_turn, toggled }: Omit<Folds, "run"> =
    kept?.run === run_id ? kept : { first_open_turn: turnsAtFirst, toggled: [] };
  const scope: ConversationScope = { run_id, level, first_open_turn, toggled };
  function setScope({ level, first_open_turn, toggled }: ConversationScope) {
    const conversationFolds = { run: run_id, first_open_turn, toggled };
    go({ params: { conversationLevel: level, conversationFolds } }, { replace: true });
  }

  const { page, onFirstRow } = usePage();
  const { data, error, isPlaceholderData } = useAnswer("conversation.rows", { scope, page }, { keep: true });
  const total = data?.total ?? 0;
  const rowAt = (index: number) => data?.rows[index - data.start];
  const scroller = useRef<HTMLElement>(null);
  // Nothing is drawn until it is known where to start, since the rows at the top would be drawn in vain.
  const [startRow, setStartRow] = useState<number | null>(null);
  const startAt = (row: number) => setStartRow((known) => known ?? row);
  const list = useVirtualizer({
    enabled: startRow !== null && data !== undefined,
    initialOffset: (startRow ?? 0) * USUAL_ROW_HEIGHT,
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => USUAL_ROW_HEIGHT,
    overscan: 6,
    useFlushSync: false,
  });
  const first = list.range?.startIndex ?? 0;

  const [cursor, setCursor] = useState<number | null>(null);
  const [wanted, setWanted] = useState<{ row: number; align: "start" | "auto" | "center" | "end" } | null>(null);
  const loadAround = useEffectEvent(onFirstRow);
  useEffect(() => loadAround(wanted?.row ?? first), [first, wanted]);
  // A row is scrolled to once it is loaded, since only then are the heights around it known.
  const isLoaded = wanted !== null && !isPlaceholderData && rowAt(Math.min(wanted.row, total - 1)) !== undefined;
  useLayoutEffect(() => {
    if (!wanted || !isLoaded) return;
    const isTall = (list.measurementsCache[wanted.row]?.size ?? 0) > (scroller.current?.clientHeight ?? 0);
    list.scrollToIndex(wanted.row, { align: isTall && wanted.align !== "end" ? "start" : wanted.align });
    setWanted(null);
  }, [wanted, isLoaded, list]);

  function moveTo(index: number) {
    const row = Math.max(0, Math.min(total - 1, index));
    if (row < total - 1) stopFollowing();
    setCursor(row);
    setWanted({ row, align: "auto" });
  }

  const lastAsked = useRef(0);
  async function reveal(target: ConversationTarget, { unfolds = true, above = 0, from = scope } = {}) {
    const asked = ++lastAsked.current;
    const place = await ask("conversation.reveal", { scope: from, target, unfolds }).catch(notifyError);
    if (asked !== lastAsked.current) return;
    const row = Math.max(0, (place?.row ?? 0) - above);
    startAt(row);
    if (!place || viewState().run !== run_id) return;
    setScope(place.scope);
    if (!above) setCursor(place.row);
    const isTurn = place.key.startsWith("t");
    setWanted({ row, align: isTurn ? "start" : "center" });
  }

  function toggle({ key }: ConversationRow) {
    setScope({ ...scope, toggled: toggled.includes(key) ? toggled.filter((it) => it !== key) : [...toggled, key] });
  }

  function setLevel(level: ConversationLevel) {
    const from = { ...scope, level, toggled: [] };
    const row = rowAt(cursor ?? first) ?? rowAt(first);
    if (row?.run_id === run_id) void reveal({ turn: row.turn }, { from });
    else setScope(from);
  }

  // Whoever reads at the end of a live run is carried along.
  const seen = useRef({ events: run.events, isAtEnd: false, follows: false });
  useLayoutEffect(() => {
    if (run.events > seen.current.events) seen.current.follows = seen.current.isAtEnd || isAtEnd();
    seen.current.events = run.events;
  });
  useLayoutEffect(() => {
    if (seen.current.follows && total > 0) setWanted({ row: total - 1, align: "end" });
  }, [total]);
  function isAtEnd() {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    return scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
  }
  function onScroll() {
    seen.current.isAtEnd = isAtEnd();
  }
  function stopFollowing() {
    seen.current.follows = false;
  }

  const showLastTurn = () => reveal({ turn: run.turns }, { above: TURNS_ABOVE, unfolds: false });
  return {
    ...{ data, error, total, rowAt, list, scroller, first, onScroll, stopFollowing },
    ...{ level, setLevel, cursor, setCursor, moveTo, reveal, toggle, startAt, showLastTurn },
  };
}
