import { create } from "zustand";
import type { CallId } from "../bindings/CallId";
import type { EventId } from "../bindings/EventId";

export type ViewId =
  "conversation" | "timeline" | "events" | "graph" | "approvals" | "artifacts" | "overview" | "review" | "answer";

/** What is selected in the run. Several parts may be set at once, such as a node and the call of its visit. */
export interface Selection {
  /** The run as a whole. */
  run?: true;
  call?: CallId;
  event?: EventId;
  /** An index into the run's findings. */
  finding?: number;
  /** An `artifact_ref`. */
  artifact?: string;
  /** A changed file, or `null` for the list of them. */
  file?: string | null;
  /** The number of a turn. */
  turn?: number;
  node?: string;
  edge?: { from: string; to: string };
}

type Param = string | number | boolean | null | Param[] | { [key: string]: Param };

/** All that says where the user is. It is plain data, so Back and Forward only swap it. */
export interface ViewState {
  run: string | null;
  view: ViewId;
  /** The search box, as last applied. */
  filter: string;
  selection: Selection;
  /** What single views remember, each under its own names. */
  params: Record<string, Param>;
}

interface History {
  back: ViewState[];
  now: ViewState;
  forward: ViewState[];
}

const MOST_STEPS = 200;
const START: History = {
  back: [],
  now: { run: null, view: "conversation", filter: "", selection: {}, params: {} },
  forward: [],
};

export const useHistory = create<History>(() => START);
export const viewState = () => useHistory.getState().now;
export const useView = <T>(pick: (state: ViewState) => T) => useHistory((history) => pick(history.now));

/** Moves. Another run clears the selection, `params` are merged, and `replace` leaves no step for Back. */
export function go(change: Partial<ViewState>, { replace = false } = {}) {
  const { back, now } = useHistory.getState();
  const selection = change.run === undefined || change.run === now.run ? now.selection : {};
  const next = { ...now, selection, ...change, params: { ...now.params, ...change.params } };
  if (JSON.stringify(next) === JSON.stringify(now)) return;
  useHistory.setState(replace ? { now: next } : { back: [...back, now].slice(-MOST_STEPS), now: next, forward: [] });
}

export const select = (selection: Selection, options?: { replace?: boolean }) => go({ selection }, options);

/** Selects a call, in a view that can show one. */
export function showCall(call: CallId) {
  const { view } = viewState();
  const stays = view === "conversation" || view === "events" || view === "graph";
  go({ view: stays ? view : "timeline", selection: { call }, params: { category: null } });
}

export function goBack() {
  const { back, now, forward } = useHistory.getState();
  const previous = back.at(-1);
  if (previous) useHistory.setState({ back: back.slice(0, -1), now: previous, forward: [now, ...forward] });
}

export function goForward() {
  const { back, now, forward } = useHistory.getState();
  const [next, ...rest] = forward;
  if (next) useHistory.setState({ back: [...back, now], now: next, forward: rest });
}

/** For another library, where the old places mean nothing. */
export const startOver = () => useHistory.setState(START);

/** Like `useState`, but kept while other views are shown, and restored by Back. `fallback` must be a stable value. */
export function useParam<T extends Param>(name: string, fallback: T): [T, (value: T) => void] {
  const value = useView((state) => state.params[name]) as T | undefined;
  return [value ?? fallback, (next) => go({ params: { [name]: next } }, { replace: true })];
}
