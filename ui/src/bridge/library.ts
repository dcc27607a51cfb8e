import type { CallKind } from "../bindings/CallKind";
import type { LibraryRequest } from "../bindings/LibraryRequest";
import type { RunRequest } from "../bindings/RunRequest";
import type { RunRow } from "../bindings/RunRow";
import type { Settings } from "../bindings/Settings";
import { localTimes, utcTimes } from "../format";
import { notifyError } from "../state/notices";
import { go, useView, type ViewId } from "../state/view";
import { area } from "./area";

export const library = area<LibraryRequest>("library");
export const runs = area<RunRequest>("run");

export const useSettings = () => library.useAnswer<Settings>({ op: "settings" }).data;

/** The formats of a time, local or in UTC as the user chose. */
export const useTimes = () => (useSettings()?.window.utc ? utcTimes : localTimes);

export const useRunRow = (run_id: string | null) =>
  runs.useAnswer<RunRow>(run_id === null ? null : { op: "row", run_id }).data;

/** The search box as a filter on runs, which selects those in the list at the left. Undefined until it is known. */
export function useRunFilter(): string | undefined {
  const filter = useView((state) => state.filter);
  const { data } = library.useAnswer<string>(filter ? { op: "run_filter", filter } : null, { keep: true });
  return filter ? data : "";
}

/** `field:value`, spelled so that any value stands for itself. */
export const filterTerm = (field: string, value: string) => library.ask<string>({ op: "term", field, value });

export function filterByValue(field: string, value: string) {
  filterTerm(field, value).then((filter) => go({ filter }), notifyError);
}

/** Shows a call that is known by its id, as in a note or a listing. With no id it shows the run. */
export function openCall(
  run_id: string,
  call_id: string | null,
  view: ViewId = "timeline",
  kind: CallKind | null = null,
) {
  if (call_id === null) return go({ run: run_id, view });
  runs
    .ask<number>({ op: "find_call", run_id, call_id, kind })
    .then((call) => go({ run: run_id, view, selection: { call } }), notifyError);
}
