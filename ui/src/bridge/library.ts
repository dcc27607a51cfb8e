import type { CallKind } from "../bindings/CallKind";
import { localTimes, utcTimes } from "../format";
import { notifyError } from "../state/notices";
import { go, useView, type ViewId } from "../state/view";
import { ask, useAnswer } from "./api";

export const useSettings = () => useAnswer("library.settings", {}).data;

/** The formats of a time, local or in UTC as the user chose. */
export const useTimes = () => (useSettings()?.window.utc ? utcTimes : localTimes);

export const useRunRow = (run_id: string | null) => useAnswer("run.row", run_id === null ? null : { run_id }).data;

/** The search box as a filter on runs, which selects those in the list at the left. Undefined until it is known. */
export function useRunFilter(): string | undefined {
  const filter = useView((state) => state.filter);
  const { data } = useAnswer("library.run_filter", filter ? { filter } : null, { keep: true });
  return filter ? data : "";
}

/** `field:value`, spelled so that any value stands for itself. */
export const filterTerm = (field: string, value: string) => ask("search.term", { field, value });

export function filterByValue(field: string, value: string) {
  filterTerm(field, value).then((filter) => go({ filter }), notifyError);
}

/** Shows a call that is known by its id, as in a note or a listing. With no id it shows the run. */
export function openCall(
  run_id: string,
  call_id: string | null,
  view: ViewId = "timeline",
  kind: CallKind | null = null,
  attempt: number | null = null,
) {
  if (call_id === null) return go({ run: run_id, view });
  ask("run.find_call", { run_id, call_id, kind, attempt }).then(
    (call) => go({ run: run_id, view, selection: { call } }),
    notifyError,
  );
}
