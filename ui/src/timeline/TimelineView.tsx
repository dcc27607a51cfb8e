import { ask, useAnswer } from "../bridge/api";
import "./timeline.css";
import { FoldHorizontal, Minus, Plus, Scan } from "lucide-react";
import {
  type CSSProperties,
  type MouseEvent,
  type PointerEvent,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import type { Minimap as MinimapData } from "../bindings/Minimap";
import type { TimelineRow } from "../bindings/TimelineRow";
import { Button, Failure, Switch, Toolbar, useSize, VirtualList } from "../components";
import { formatCount, formatOffset, plural } from "../format";
import { useCommands } from "../state/commands";
import { notifyError } from "../state/notices";
import { go, select, useParam } from "../state/view";
import { clamp, makeAxis, type Span } from "./axis";
import { followDrag } from "./drag";
import { Minimap } from "./Minimap";
import { type Hovered, MarkCard, MarkIcon } from "./marks";
import { NameEdge, useNamesWidth } from "./NameEdge";
import { Row } from "./Row";
import { Grid, Ruler } from "./Ruler";
import { useRows, useRunParam } from "./useRows";

const ROW_HEIGHT = 30;
const ZOOM_STEP = 1.6;
const PAN_SHARE = 0.2;

export function TimelineView({ runId }: { runId: string }) {
  const { data, error } = useAnswer("run.minimap", { run_id: runId });
  if (error) return <Failure error={error} />;
  return data && <Timeline runId={runId} whole={data} />;
}

function Timeline({ runId, whole }: { runId: string; whole: MinimapData }) {
  const [inView, setInView] = useRunParam<Span | null>("timelineSpan", runId, null);
  const [foldsIdle, setFoldsIdle] = useParam<boolean>("foldsIdle", true);
  const [opened, setOpened] = useState<number[]>([]);
  const [hovered, setHovered] = useState<Hovered>();
  const track = useRef<HTMLDivElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const reveal = useRef<(row: number) => void>(null);
  const wasDragged = useRef(false);
  const gaps = foldsIdle ? whole.gaps.filter((gap) => !opened.includes(gap.from_ms)) : [];
  const names = useRef<HTMLDivElement>(null);
  const namesWidth = useNamesWidth();
  const axis = makeAxis(whole.length_ms, gaps, whole.folded_ms, inView, useSize(track).width || 1);
  // Where HTTP and queue spans outnumber the agent's own calls, they start out of the way.
  const canHideSpans = whole.plain_spans * 2 > whole.calls && whole.plain_spans < whole.calls;
  const [showsSpans, setShowsSpans] = useParam<boolean>("showsPlainSpans", false);
  const rows = useRows(runId, whole.is_crowded ? inView : null, canHideSpans && !showsSpans);
  const { data, selected } = rows;

  const zoom = (factor: number) => {
    const middle = selected && axis.x((selected.from_ms + selected.to_ms) / 2);
    setInView(axis.zoomed(factor, middle !== undefined && middle >= 0 && middle <= axis.width ? middle : undefined));
  };
  function fit() {
    const fitted = selected ? axis.fitted(selected.from_ms, selected.to_ms) : null;
    setInView(String(fitted) === String(inView) ? null : fitted);
  }
  function foldIdle(folds: boolean) {
    setFoldsIdle(folds);
    setOpened([]);
  }
  const group = "Timeline";
  useCommands([
    { title: "Zoom in", keys: ["w"], group, run: () => zoom(ZOOM_STEP) },
    { title: "Zoom out", keys: ["s"], group, run: () => zoom(1 / ZOOM_STEP) },
    { title: "Pan left", keys: ["a"], group, run: () => setInView(axis.panned(-axis.width * PAN_SHARE)) },
    { title: "Pan right", keys: ["d"], group, run: () => setInView(axis.panned(axis.width * PAN_SHARE)) },
    { title: "Fit the selection, then the run", keys: ["f"], group, run: fit },
    {
      title: foldsIdle ? "Unfold idle time" : "Fold idle time",
      disabled: !whole.gaps.length,
      run: () => foldIdle(!foldsIdle),
    },
  ]);

  const keepInView = useEffectEvent(() => {
    if (!selected || (axis.x(selected.to_ms) >= 0 && axis.x(selected.from_ms) <= axis.width)) return;
    setInView(axis.panned(axis.x(selected.from_ms) - axis.width / 3));
  });
  const selectedCall = selected?.call;
  useEffect(() => {
    if (selectedCall != null) keepInView();
  }, [selectedCall]);

  const onWheel = useEffectEvent((event: WheelEvent) => {
    const atX = clamp(event.clientX - (track.current?.getBoundingClientRect().left ?? 0), 0, axis.width);
    if (event.ctrlKey || event.metaKey) setInView(axis.zoomed(2 ** (-clamp(event.deltaY, -60, 60) / 120), atX));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      setInView(axis.panned(event.deltaX || event.deltaY));
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  useEffect(() => {
    const stop = new AbortController();
    // React's own wheel listeners are passive, and so cannot keep the page from scrolling.
    body.current?.addEventListener("wheel", (event) => onWheel(event), {
      capture: true,
      passive: false,
      signal: stop.signal,
    });
    return () => stop.abort();
  }, []);

  function markUnder(row: TimelineRow, { target }: MouseEvent) {
    const element = (target as Element).closest<HTMLElement>("[data-event]");
    const mark = row.marks.find((mark) => mark.event === element?.dataset.event);
    return element && mark ? { mark, row, box: element.getBoundingClientRect() } : undefined;
  }

  function rowProps(index: number) {
    const row = rows.rowAt(index);
    if (!row) return {};
    return {
      "aria-level": row.depth + 1,
      "aria-expanded": row.beneath > 0 ? !row.is_folded : undefined,
      onMouseOver: (event: MouseEvent) => setHovered(markUnder(row, event)),
      onMouseLeave: () => setHovered(undefined),
      onDoubleClick: (event: MouseEvent) =>
        (event.target as Element).closest(".call-track") && setInView(axis.fitted(row.from_ms, row.to_ms)),
      onPointerDown(event: PointerEvent) {
        wasDragged.current = false;
        if (!(event.target as Element).closest(".call-track")) return;
        followDrag(event, (dx) => {
          wasDragged.current = true;
          setInView(axis.panned(-dx));
        });
      },
      onClick(event: MouseEvent) {
        if (wasDragged.current) return;
        const mark = markUnder(row, event)?.mark;
        if (mark)
          return select({ call: row.call ?? undefined, event: mark.event, artifact: mark.artifact_ref ?? undefined });
        void rows.activate(index, false);
        if (row.call !== null && row.beneath > 0 && (event.target as Element).closest(".call-fold"))
          rows.toggle(row.call);
      },
    };
  }

  const showRowsAt = (at_ms: number) =>
    ask("run.row_at_time", { scope: rows.scope, at_ms }).then((row) => reveal.current?.(row), notifyError);

  return (
    <div
      className="timeline"
      data-untimed={!whole.is_timed || undefined}
      style={{ "--names": namesWidth ? `${namesWidth}px` : undefined } as CSSProperties}
    >
      <Toolbar>
        {canHideSpans && (
          <Switch
            checked={showsSpans}
            onChange={setShowsSpans}
            title="Show the spans that hold no model or tool call and no failure"
          >
            {plural(whole.plain_spans, "plain span")}
          </Switch>
        )}
        {whole.gaps.length > 0 && (
          <Switch checked={foldsIdle} onChange={foldIdle}>
            Fold idle time
          </Switch>
        )}
        <span className="zoom-buttons">
          <Button
            variant="quiet"
            icon={Minus}
            label="Zoom out"
            disabled={!inView}
            onClick={() => zoom(1 / ZOOM_STEP)}
          />
          <Button variant="quiet" icon={Plus} label="Zoom in" onClick={() => zoom(ZOOM_STEP)} />
        </span>
        <Button small icon={Scan} title="Fit the selection, then the whole run (f)" onClick={fit}>
          Fit
        </Button>
      </Toolbar>
      <Minimap
        runId={runId}
        whole={whole}
        span={axis.span}
        onChange={(from, to) => setInView(axis.fitted(from, to, 0))}
        onSettle={showRowsAt}
      />
      {data?.matches != null && (
        <div className="timeline-note row" role="status">
          <span className="clip">
            {data.matches === 0
              ? `No call of this run matches${data.total === 1 ? "" : ", so all are shown"}.`
              : `${formatCount(data.matches)} of ${plural(whole.calls, "call")} ${data.matches === 1 ? "matches" : "match"}.`}
            {rows.isSelectionHidden && " The selected one does not."}
          </span>
          <button type="button" className="link num" onClick={() => go({ filter: "", params: { category: null } })}>
            Clear
          </button>
        </div>
      )}
      <div className="timeline-head muted">
        <div ref={names} className="call-cells">
          <span className="call-title">Call</span>
          <span className="call-time">Time</span>
          <span className="call-cost">Cost</span>
        </div>
        <NameEdge names={names} />
        <div ref={track} className="timeline-axis">
          {whole.is_timed && <Ruler axis={axis} onOpen={(gap) => setOpened([...opened, gap.from_ms])} />}
        </div>
      </div>
      <div ref={body} className="timeline-body">
        <Grid axis={axis} showsTicks={whole.is_timed} />
        {rows.error && rows.error.code !== "cancelled" ? (
          <Failure error={rows.error} />
        ) : (
          <VirtualList
            tree
            label="Calls"
            className="calls"
            count={data?.total ?? 0}
            rowHeight={ROW_HEIGHT}
            active={rows.active}
            activeKey={rows.activeKey}
            keyOf={(index) => rows.rowAt(index)?.call}
            onActivate={rows.activate}
            onFirstRow={rows.onFirstRow}
            revealRef={reveal}
            rowProps={rowProps}
          >
            {(index) => {
              const row = rows.rowAt(index);
              return row && <Row row={row} axis={axis} />;
            }}
          </VirtualList>
        )}
      </div>
      <div className="timeline-foot small muted">
        <div className="timeline-legend" aria-hidden>
          <span>
            <i className="swatch fill-model" />
            Model
          </span>
          <span>
            <i className="swatch fill-tool" />
            Tool
          </span>
          <span>
            <i className="swatch fill-approval" />
            Wait
          </span>
          <span>
            <MarkIcon kind="artifact" />
            Artifact
          </span>
          <span>
            <MarkIcon kind="passed" />
            Validation
          </span>
          {gaps.length > 0 && (
            <span>
              <FoldHorizontal />
              Folded time: click to open
            </span>
          )}
        </div>
        {selected && whole.is_timed && (
          <span className="num">
            Selected: {formatOffset(selected.from_ms, 1)} to {formatOffset(selected.to_ms, 1)}
          </span>
        )}
      </div>
      {hovered && <MarkCard runId={runId} isTimed={whole.is_timed} {...hovered} />}
    </div>
  );
}
