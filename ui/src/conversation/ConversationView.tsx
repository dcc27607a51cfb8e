import "./conversation.css";
import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import type { ConversationRow } from "../bindings/ConversationRow";
import type { RunRow } from "../bindings/RunRow";
import { useRunRow } from "../bridge/library";
import { Button, Failure, Segmented, Toolbar } from "../components";
import { plural } from "../format";
import { useCommands } from "../state/commands";
import { go, type Selection, useView, viewState } from "../state/view";
import { FindBar } from "./FindBar";
import { Gauge } from "./Gauge";
import { Row } from "./Row";
import { useConversation } from "./useConversation";

const LEVELS = [
  { value: "answers", label: "Answers" },
  { value: "steps", label: "Steps" },
  { value: "all", label: "All" },
] as const;

export function ConversationView({ runId }: { runId: string }) {
  const run = useRunRow(runId);
  return run && run.turns > 0 ? <Conversation run={run} /> : null;
}

/** What the detail panel shows for a row. */
function selectionOf({ call, content, turn }: ConversationRow): Selection | null {
  if (content.kind === "finding") return { finding: content.index, call: call ?? undefined };
  if (call === null) return null;
  return content.kind === "step" && content.action === "edit" && content.file
    ? { call, file: content.file, turn }
    : { call };
}

/** A search for plain words, which the conversation can mark too. */
const plainWords = (filter: string) =>
  /^(?:"([^"]+)"|([^\s:<>~()"-]+))$/.exec(filter.trim())?.slice(1).join("") ?? null;

function Conversation({ run }: { run: RunRow }) {
  const rows = useConversation(run);
  const { data, list, cursor, rowAt } = rows;
  const filter = useView((state) => state.filter);
  const selection = useView((state) => state.selection);
  const [found, setFound] = useState(plainWords(filter));
  useEffect(() => setFound(plainWords(filter)), [filter]);
  const [findRequests, setFindRequests] = useState(0);
  const current = cursor === null ? undefined : rowAt(cursor);

  // What is selected elsewhere, such as in the header, is unfolded to.
  const showSelection = useEffectEvent(({ call, finding, turn, file }: Selection) => {
    if (current && JSON.stringify(selectionOf(current)) === JSON.stringify(selection)) return;
    if (call !== undefined) void rows.reveal({ call });
    else if (finding !== undefined) void rows.reveal({ finding });
    else if (turn !== undefined && file === undefined) void rows.reveal({ turn });
  });
  const start = useEffectEvent(() => void (found ? rows.startAt(0) : rows.showLastTurn()));
  useEffect(() => start(), []);
  useEffect(() => showSelection(selection), [selection]);

  function open(row: ConversationRow, replace = false) {
    const selection = selectionOf(row);
    if (selection) go({ run: row.run_id, selection }, { replace });
  }
  function step(by: number) {
    const index = cursor === null ? rows.first : cursor + by;
    const row = rowAt(index);
    rows.stopFollowing();
    rows.moveTo(index);
    const { call, finding } = viewState().selection;
    if (row?.run_id === run.run_id && (call ?? finding) !== undefined) open(row, true);
  }
  function stepTurn(backwards: boolean) {
    const key = (current ?? rowAt(rows.first))?.key;
    if (key) void rows.reveal(backwards ? { previous_turn: key } : { next_turn: key });
  }
  function fold() {
    if (current?.is_open) rows.toggle(current);
    else if (current?.parent) void rows.reveal({ key: current.parent });
  }
  function unfold() {
    if (current?.is_open === false) rows.toggle(current);
    else step(1);
  }
  function enter() {
    if (current && selectionOf(current)) open(current);
    else if (current?.is_open != null) rows.toggle(current);
  }
  function find() {
    setFound(found ?? "");
    setFindRequests(findRequests + 1);
  }
  const scrollBy = (screens: number) =>
    rows.scroller.current?.scrollBy(0, screens * rows.scroller.current.clientHeight);
  const group = "Conversation";
  useCommands([
    { title: "Next row", keys: ["j", "ArrowDown"], group, run: () => step(1) },
    { title: "Previous row", keys: ["k", "ArrowUp"], group, run: () => step(-1) },
    { title: "Next turn", keys: ["n"], group, run: () => stepTurn(false) },
    { title: "Previous turn", keys: ["N"], group, run: () => stepTurn(true) },
    { title: "First row", keys: ["Home"], group, run: () => rows.moveTo(0) },
    { title: "Last row", keys: ["End"], group, run: () => rows.moveTo(rows.total) },
    { title: "Scroll down", keys: ["PageDown"], group, run: () => scrollBy(0.9) },
    { title: "Scroll up", keys: ["PageUp"], group, run: () => scrollBy(-0.9) },
    { title: "Fold, or go to the parent", keys: ["ArrowLeft"], group, run: fold },
    { title: "Unfold", keys: ["ArrowRight"], group, run: unfold },
    { title: "Show the detail", keys: ["Enter"], group, run: enter },
    { title: "Find in the conversation", keys: ["Mod+f", "f"], group, run: find },
    ...LEVELS.map(({ value, label }) => ({ title: `Conversation: ${label}`, run: () => rows.setLevel(value) })),
  ]);

  if (rows.error) return <Failure error={rows.error} />;
  const inSight = data?.rows.filter((row, at) => {
    const index = data.start + at;
    return row.run_id === run.run_id && index >= rows.first && index <= (list.range?.endIndex ?? 0);
  });
  return (
    <>
      <Toolbar>
        <Button variant="quiet" icon={Search} label="Find in the conversation" onClick={find} />
        <Segmented label="How much is shown" value={rows.level} options={LEVELS} onChange={rows.setLevel} />
      </Toolbar>
      <Gauge runId={run.run_id} from={inSight?.[0]?.turn} to={inSight?.at(-1)?.turn} onPick={rows.reveal} />
      {found !== null && (
        <FindBar
          runId={run.run_id}
          text={found}
          focusRequests={findRequests}
          onChange={setFound}
          onShow={(key) => rows.reveal({ key })}
        />
      )}
      <FarRuns runs={data?.earlier_runs} which="earlier" />
      <section
        ref={rows.scroller}
        className="conversation"
        aria-label="Messages and steps"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
        tabIndex={0}
        onScroll={rows.onScroll}
        onPointerDown={rows.stopFollowing}
      >
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rowAt(index);
            const pick = (action: (row: ConversationRow) => void) => () => {
              rows.setCursor(index);
              if (row) action(row);
            };
            return (
              row && (
                <div
                  key={`${index} ${row.key}`}
                  ref={list.measureElement}
                  className="conversation-row"
                  data-index={index}
                  data-kind={row.content.kind}
                  aria-current={index === cursor || undefined}
                  style={{ top: start }}
                >
                  <Row row={row} found={found ?? undefined} onToggle={pick(rows.toggle)} onOpen={pick(open)} />
                </div>
              )
            );
          })}
        </div>
      </section>
      <FarRuns runs={data?.later_runs} which="later" />
      <output className="visually-hidden">{current && spoken(current)}</output>
    </>
  );
}

/** What a screen reader says of the row that the keys have reached. */
function spoken({ content, turn }: ConversationRow): string {
  if (content.kind === "turn") return `Turn ${turn}: ${content.title ?? ""}`;
  if (content.kind === "step")
    return `${content.name ?? content.call_kind} ${content.summary ?? ""}, ${content.status}`;
  if (content.kind === "work") return content.summary;
  if (content.kind === "finding") return content.message;
  return ("words" in content && content.words?.text.slice(0, 400)) || content.kind;
}

function FarRuns({ runs, which }: { runs?: [number, string] | null; which: string }) {
  if (!runs) return null;
  return (
    <button type="button" className="conversation-far link" onClick={() => go({ run: runs[1] })}>
      This session has {plural(runs[0], `${which} run`)} too
    </button>
  );
}
