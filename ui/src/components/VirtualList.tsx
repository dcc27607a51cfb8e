import {
  type HTMLAttributes,
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useEffectEvent,
  useId,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { measure } from "./scrolling";
import { useSize } from "./useSize";

const OVERSCAN = 4;
/** How far the first row on screen is looked for, once it has moved. */
const ANCHOR_REACH = 120;
const HEADING_HEIGHT = 28;
const NO_HEADINGS = new Map<number, string>();

interface VirtualListProps {
  label: string;
  count: number;
  rowHeight: number;
  /** The selected row. It is scrolled into view when it changes. */
  active?: number | null;
  /** Names what is selected. While it stays, a selected row that was scrolled away may move without being followed. */
  activeKey?: string;
  /** Names a row that has loaded. The first row on screen then stays there when rows come or go above it. */
  keyOf?: (index: number) => string | null | undefined;
  /** A row was clicked, or reached with the arrows, Page Up, Page Down, Home or End. */
  onActivate?: (index: number, byKey: boolean) => void;
  /** The first row on screen has changed, so another page may be needed. */
  onFirstRow?: (index: number) => void;
  /** Headings by the row that they stand above, ascending. */
  headings?: ReadonlyMap<number, string>;
  tree?: boolean;
  /** Receives a function that scrolls a row into view without selecting it. */
  revealRef?: Ref<(index: number) => void>;
  className?: string;
  rowProps?: (index: number) => HTMLAttributes<HTMLDivElement>;
  /** Draws a row, or nothing while it loads. A row holds no controls of its own: it is one option of a list box. */
  children: (index: number) => ReactNode;
}

/** Rows of one height, any number of them, of which only those on screen exist. It fills a flex column. */
export function VirtualList(props: VirtualListProps) {
  const { label, count, rowHeight, active, onActivate, onFirstRow, headings = NO_HEADINGS, tree, children } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const { height: viewport } = useSize(scroller);
  // `offset` is the place in the list's true height, finer than a scaled `scrollTop` can tell.
  const [place, setPlace] = useState({ offset: 0, scrollTop: 0 });
  const list = measure({ count, rowHeight, headed: [...headings.keys()], headingHeight: HEADING_HEIGHT }, viewport);
  const offset = Math.min(place.offset, list.lastOffset);
  const shift = list.scale === 1 ? 0 : place.scrollTop - offset;
  const first = list.rowAt(offset);
  const start = Math.max(0, first - OVERSCAN);
  const end = Math.min(count, list.rowAt(offset + viewport) + 1 + OVERSCAN);

  function scrollTo(wanted: number) {
    if (!scroller.current) return;
    const offset = Math.max(0, Math.min(wanted, list.lastOffset));
    scroller.current.scrollTop = Math.round(offset / list.scale);
    setPlace({ offset, scrollTop: scroller.current.scrollTop });
  }

  function reveal(row: number) {
    const top = list.topOf(row) - (headings.has(row) ? HEADING_HEIGHT : 0);
    const bottom = list.topOf(row) + rowHeight;
    if (top < offset - 2 * rowHeight || bottom > offset + viewport + 2 * rowHeight) scrollTo(top - viewport / 3);
    else if (top < offset) scrollTo(top);
    else if (bottom > offset + viewport) scrollTo(bottom - viewport);
  }
  useImperativeHandle(props.revealRef, () => reveal);

  const { activeKey, keyOf } = props;
  const anchor = useRef<{ index: number; key: string }>(null);
  useLayoutEffect(() => {
    const was = anchor.current;
    const key = keyOf?.(first);
    anchor.current = key == null || offset === 0 ? null : { index: first, key };
    if (was?.index !== first || was.key === key) return;
    const near = Array.from({ length: 2 * ANCHOR_REACH }, (_, at) => first - ANCHOR_REACH + at);
    const moved = near.find((index) => keyOf?.(index) === was.key);
    if (moved !== undefined) scrollTo(offset + list.topOf(moved) - list.topOf(first));
  });

  const shownActive = active != null && active < count ? active : null;
  const revealed = useRef<{ row: number; key?: string }>(null);
  const revealActive = useEffectEvent((row: number, key?: string) => {
    const was = revealed.current;
    revealed.current = { row, key };
    const wasLeftBehind = key !== undefined && was?.key === key && (was.row < start || was.row >= end);
    if (!wasLeftBehind) reveal(row);
  });
  useLayoutEffect(() => {
    if (shownActive !== null && viewport > 0) revealActive(shownActive, activeKey);
  }, [shownActive, activeKey, viewport]);

  const reportFirst = useEffectEvent((row: number) => onFirstRow?.(row));
  useEffect(() => void reportFirst(first), [first]);

  // On a scaled scrollbar the wheel would skip rows.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    scrollTo(offset + event.deltaY);
  });
  const isScaled = list.scale > 1;
  useEffect(() => {
    if (!isScaled) return;
    const stop = new AbortController();
    scroller.current?.addEventListener("wheel", (event) => onWheel(event), { passive: false, signal: stop.signal });
    return () => stop.abort();
  }, [isScaled]);

  function onScroll() {
    const scrollTop = scroller.current?.scrollTop ?? 0;
    if (scrollTop !== place.scrollTop) setPlace({ offset: Math.round(scrollTop * list.scale), scrollTop });
  }

  function onKeyDown(event: KeyboardEvent) {
    const page = Math.max(1, Math.floor(viewport / rowHeight) - 1);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -count, End: count }[event.key];
    if (step === undefined || !onActivate || count === 0 || event.altKey) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(count - 1, (active ?? -1) + step));
    if (row === active) scrollTo(list.topOf(row) - viewport / 3);
    onActivate(row, true);
  }

  const rows = Array.from({ length: Math.max(0, end - start) }, (_, at) => start + at).flatMap((index) => {
    const top = list.topOf(index) + shift;
    const content = children(index);
    const row: HTMLAttributes<HTMLDivElement> = {
      id: `${id}-${index}`,
      role: tree ? "treeitem" : "option",
      "aria-selected": index === active,
      "aria-label": content ? undefined : "Loading",
      ...(tree ? {} : { "aria-posinset": index + 1, "aria-setsize": count }),
      onClick: () => onActivate?.(index, false),
      ...props.rowProps?.(index),
    };
    return [
      headings.has(index) && (
        <div
          key={`above ${index}`}
          className="virtual-row virtual-heading"
          style={{ top: top - HEADING_HEIGHT, height: HEADING_HEIGHT }}
          aria-hidden
        >
          {headings.get(index)}
        </div>
      ),
      <div key={index} className="virtual-row" style={{ top, height: rowHeight }} {...row}>
        {content}
      </div>,
    ];
  });

  const box: HTMLAttributes<HTMLDivElement> = {
    role: rows.length === 0 ? "group" : tree ? "tree" : "listbox",
    "aria-label": label,
    "aria-activedescendant": active != null && active >= start && active < end ? `${id}-${active}` : undefined,
    tabIndex: 0,
    onScroll,
    onKeyDown,
  };
  return (
    <div ref={scroller} className={`virtual ${props.className ?? ""}`} {...box}>
      <div className="virtual-space" style={{ height: list.shownHeight }}>
        {rows}
      </div>
    </div>
  );
}

const PAGE_STEP = 40;

/** The rows to ask for around the first on screen. They move in steps, so that a little scrolling asks nothing. */
export function usePage() {
  const [start, setStart] = useState(0);
  const onFirstRow = (row: number) => setStart(Math.max(0, Math.floor(row / PAGE_STEP) - 1) * PAGE_STEP);
  return { page: { start, count: 4 * PAGE_STEP }, onFirstRow };
}
