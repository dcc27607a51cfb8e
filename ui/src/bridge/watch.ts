// Keeps the screen in step with the engine: another process, a load or a followed file may change the library.

import { listen } from "@tauri-apps/api/event";
import { create } from "zustand";
import type { EngineError } from "../bindings/EngineError";
import type { LibraryStatus } from "../bindings/LibraryStatus";
import { notify, notifyError, notifyUntilDismissed } from "../state/notices";
import { go, startOver, useHistory, viewState } from "../state/view";
import { asEngineError, ask, queryClient, refresh } from "./api";

const POLL_MS = 250;
const POLL_WHILE_LOADING_MS = 100;

export const useLibrary = create<{ status?: LibraryStatus; error?: EngineError }>(() => ({}));

let shownRevision: number | undefined;
let isRefreshing = false;
/** How far the history went when the running load began. If it has moved since, the user is not taken elsewhere. */
let stepsAtLoad: number | undefined;
let nextPoll: number | undefined;

async function showRevision(revision: number) {
  isRefreshing = true;
  const began = performance.now();
  shownRevision = revision;
  await refresh();
  // A refresh that was slow is followed by a pause as long, which leaves time for the load that caused it.
  setTimeout(() => {
    isRefreshing = false;
  }, performance.now() - began);
}

function showLoaded({ run_id, graph_file, error, was_cancelled }: NonNullable<LibraryStatus["loaded"]>) {
  if (error) notifyError(error);
  if (was_cancelled) notify("Cancelled. What had been read stays in the library.");
  if (graph_file) go({ run: null, view: "graph", params: { graphFile: graph_file } });
  if (run_id && (stepsAtLoad ?? Number.POSITIVE_INFINITY) >= useHistory.getState().back.length) {
    const { view } = viewState();
    go(
      { run: run_id, filter: "", view: view === "answer" ? "conversation" : view, params: { graphFile: null } },
      { replace: stepsAtLoad === 0 },
    );
  }
  stepsAtLoad = undefined;
}

async function poll() {
  clearTimeout(nextPoll);
  nextPoll = undefined;
  const before = useLibrary.getState().status;
  try {
    const status = await ask("library.status", {});
    if (before && before.shows_examples !== status.shows_examples) {
      startOver();
      void queryClient.resetQueries();
    }
    for (const notice of status.notices) notifyUntilDismissed(notice);
    if (status.loading) stepsAtLoad ??= useHistory.getState().back.length;
    if (status.loaded && status.loaded.serial !== before?.loaded?.serial) showLoaded(status.loaded);
    if (!status.loading) stepsAtLoad = undefined;
    if (JSON.stringify(status) !== JSON.stringify(before)) useLibrary.setState({ status, error: undefined });
    shownRevision ??= status.revision;
    if (status.revision !== shownRevision && !isRefreshing) void showRevision(status.revision);
  } catch (error) {
    useLibrary.setState({ status: undefined, error: asEngineError(error) });
  }
  markBusy();
  nextPoll = setTimeout(poll, useLibrary.getState().status?.loading ? POLL_WHILE_LOADING_MS : POLL_MS);
}

/** Tells the tests and the screenshot script when all that was asked for is on screen. */
function markBusy() {
  const { status, error } = useLibrary.getState();
  const isBehind = !status || status.loading !== null || status.revision !== shownRevision;
  document.documentElement.dataset.busy = String(!error && (isBehind || queryClient.isFetching() > 0));
}

export function watchLibrary() {
  queryClient.getQueryCache().subscribe(markBusy);
  void listen("changed", () => nextPoll !== undefined && poll());
  void poll();
}
