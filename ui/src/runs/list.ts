import type { RunListScope } from "../bindings/RunListScope";
import type { RunOrder } from "../bindings/RunOrder";
import { ask } from "../bridge/api";
import { go, viewState } from "../state/view";

export const listScope = (filter = viewState().filter): RunListScope => ({
  filter,
  order: (viewState().params.runOrder as RunOrder | undefined) ?? "newest",
});

export async function runAt(scope: RunListScope, row: number) {
  const page = await ask("library.runs", { scope, page: { start: row, count: 1 } });
  return page.rows[0]?.run_id;
}

/** Opens a run. A view that shows no single run gives way to its conversation. */
export function openRun(run: string, options?: { replace?: boolean }) {
  const { view } = viewState();
  go(
    { run, view: view === "answer" || view === "overview" ? "conversation" : view, params: { graphFile: null } },
    options,
  );
}

/** Moves to the first run that the filter lists, unless the open one is among them or holds a match. */
export async function followFilter() {
  const { run, filter } = viewState();
  const scope = listScope();
  if (run !== null && (await ask("library.row_of_run", { scope, run_id: run })) !== null) return;
  if (run !== null && (await ask("search.finds_calls", { run_id: run, filter }))) return;
  const first = await runAt(scope, 0);
  if (first !== undefined && viewState().filter === filter && viewState().run === run)
    go({ run: first }, { replace: true });
}

/** Sets the search box, as if the user had typed this and pressed Enter. */
export function search(filter: string) {
  const { view } = viewState();
  go({ filter, view: view === "answer" ? "timeline" : view, params: { category: null } });
  // The list says why, if the filter cannot be used.
  followFilter().catch(() => {});
}
