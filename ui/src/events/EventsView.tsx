import type { EventId } from "../bindings/EventId";
import { act, ask, useAnswer } from "../bridge/api";
import "./events.css";
import { CircleX, Download, SearchX } from "lucide-react";
import { useRef, useState } from "react";
import type { EventPage } from "../bindings/EventPage";
import type { EventRow } from "../bindings/EventRow";
import type { EventScope } from "../bindings/EventScope";
import { useTimes } from "../bridge/library";
import { Button, EmptyState, Failure, KindIcon, Segmented, Toolbar, usePage, VirtualList } from "../components";
import { plural } from "../format";
import { useCategory } from "../search/CategoryChips";
import { useCommands } from "../state/commands";
import { notify, notifyError } from "../state/notices";
import { go, useParam, useView } from "../state/view";

const ROW_HEIGHT = 28;
const COUNTING_POLL_MS = 100;
const SCOPES = [
  { value: "run", label: "This run" },
  { value: "all", label: "All runs" },
] as const;

export function EventsView({ runId }: { runId: string | null }) {
  const filter = useView((state) => state.filter);
  const category = useCategory();
  const [of, setOf] = useParam<"run" | "all">("eventsOf", "run");
  const scope: EventScope = { run_id: of === "run" ? runId : null, filter, category };
  const [isExporting, setExporting] = useState(false);

  async function exportSlice() {
    setExporting(true);
    const path = await act("search.export_events", { scope });
    setExporting(false);
    if (path) notify(`Exported to ${path}`);
  }
  useCommands([
    { title: "Export these events…", disabled: isExporting, run: exportSlice },
    {
      title: of === "run" ? "Show the events of all runs" : "Show the events of this run",
      run: () => setOf(of === "run" ? "all" : "run"),
    },
  ]);

  return (
    <>
      <Toolbar>
        <Segmented label="Events of" value={of} options={SCOPES} onChange={setOf} />
        <Button
          small
          icon={Download}
          disabled={isExporting}
          title="Write these events as JSON Lines"
          onClick={exportSlice}
        >
          Export
        </Button>
      </Toolbar>
      <EventList key={JSON.stringify(scope)} scope={scope} onAllRuns={() => setOf("all")} />
    </>
  );
}

function EventList({ scope, onAllRuns }: { scope: EventScope; onAllRuns: () => void }) {
  const run = useView((state) => state.run);
  const { event = null, call = null } = useView((state) => state.selection);
  const { page, onFirstRow } = usePage();
  const everyMs = (reply: EventPage | undefined) => (reply?.is_counting ? COUNTING_POLL_MS : false);
  const { data, error } = useAnswer("search.events", { scope, page }, { keep: true, everyMs });

  const [cursor, setCursor] = useState<{ index: number; place: number; run: string; event: EventId }>();
  // Earlier events may have arrived since, and pushed the row down.
  const underCursor = cursor && data?.rows[cursor.index - data.start];
  const isAtCursor = cursor?.run === run && cursor.event === event && (underCursor ?? cursor).place === cursor.place;
  const isSought = !isAtCursor && scope.run_id !== null && (event ?? call) !== null && data?.is_counting === false;
  const { data: located } = useAnswer("search.row_of_event", isSought ? { scope, event, call } : null);
  const active = isAtCursor ? cursor.index : located;

  const lastMove = useRef(0);
  async function activate(index: number, byKey: boolean) {
    const move = ++lastMove.current;
    const one = () => ask("search.events", { scope, page: { start: index, count: 1 } });
    try {
      const row = data?.rows[index - data.start] ?? (await one()).rows[0];
      if (!row) return;
      const { event, call } = await ask("run.find_event", { run_id: row.run_id, place: row.place });
      if (move !== lastMove.current) return;
      setCursor({ index, place: row.place, run: row.run_id, event });
      go({ run: row.run_id, selection: { event, call: call ?? undefined } }, { replace: byKey && active != null });
    } catch (error) {
      notifyError(error);
    }
  }
  const step = (by: number) => activate(Math.max(0, (active ?? -by) + by), true);
  const group = "Events";
  useCommands([
    { title: "Next event", keys: ["j", "ArrowDown"], group, run: () => step(1) },
    { title: "Previous event", keys: ["k", "ArrowUp"], group, run: () => step(-1) },
    { title: "First event", keys: ["Home"], group, run: () => activate(0, true) },
    { title: "Last event", keys: ["End"], group, run: () => data?.total && activate(data.total - 1, true) },
    { title: "Go to the detail", keys: ["Enter"], group, run: () => document.getElementById("detail")?.focus() },
  ]);

  if (error) return <Failure error={error} />;
  const isNarrowed = scope.filter !== "" || scope.category !== null;
  const clear = () => go({ filter: "", params: { category: null } });
  if (data?.total === 0 && !data.is_counting) {
    const actions = (
      <>
        {scope.run_id !== null && <Button onClick={onAllRuns}>Search all runs</Button>}
        {isNarrowed && <Button onClick={clear}>Clear the search</Button>}
      </>
    );
    return (
      <EmptyState
        icon={SearchX}
        title={scope.run_id === null ? "No event matches" : "No event of this run matches"}
        actions={actions}
      />
    );
  }
  return (
    <div className="events" data-all-runs={scope.run_id === null || undefined}>
      <div className="event events-head small muted">
        <span>Time</span>
        {scope.run_id === null && <span>Run</span>}
        <span>Type</span>
        <span className="event-name">Name</span>
        <span className="row">
          <span className="clip">Fields</span>
          <span id="event-count" className="push num" role="status">
            {data
              ? `${plural(data.total, isNarrowed ? "match" : "event", isNarrowed ? "matches" : "events")}${data.is_counting ? " so far…" : ""}`
              : "Looking…"}
          </span>
          {isNarrowed && (
            <button type="button" className="link" onClick={clear}>
              Clear
            </button>
          )}
        </span>
      </div>
      <VirtualList
        label="Events"
        count={data?.total ?? 0}
        rowHeight={ROW_HEIGHT}
        active={active}
        activeKey={JSON.stringify([event, call, scope])}
        onActivate={activate}
        onFirstRow={onFirstRow}
      >
        {(index) => {
          const row = data?.rows[index - data.start];
          return row && <Row row={row} showsRun={scope.run_id === null} />;
        }}
      </VirtualList>
    </div>
  );
}

/** The odd pieces are the matches. */
function Marked({ pieces }: { pieces: string[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: a piece is only its place in the text
  return pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
}

function Row({ row, showsRun }: { row: EventRow; showsRun: boolean }) {
  const times = useTimes();
  const type = row.event_type.join("");
  return (
    <div className="event" data-failed={row.is_failure || undefined}>
      <span className="num small muted">
        {showsRun ? `${times.day(row.at)} ${times.clock(row.at)}` : times.precise(row.at)}
      </span>
      {showsRun && <span className="clip soft small">{row.run_id}</span>}
      <span className="row event-type">
        {row.is_failure ? <CircleX className="icon-error" /> : <KindIcon kind={type.split(".")[0] ?? ""} />}
        <code className="clip">
          <Marked pieces={row.event_type} />
        </code>
      </span>
      <span className="event-name clip">
        <Marked pieces={row.name} />
      </span>
      <code className="clip soft">
        <Marked pieces={row.fields} />
      </code>
    </div>
  );
}
