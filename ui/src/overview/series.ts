import type { RunSeries } from "../bindings/RunSeries";
import type { RunsOverview } from "../bindings/RunsOverview";
import { go } from "../state/view";

export const splitName = (key: string) => ({ name: "run name", models: "model" })[key] ?? key.replace("labels.", "");

export const seriesName = ({ value }: RunSeries, { series }: RunsOverview) =>
  value ?? (series.length > 1 ? "Other runs" : "All runs");

/** Picks the colour and the shape of a series in CSS. */
export const seriesLook = ({ value }: RunSeries, index: number) => ({
  "data-series": value === null ? "other" : index,
});

/** Narrows the list of runs to a part of those that `within` selects, and opens the costliest. */
export function openRuns(within: string, part: { filter: string; leading_run: string | null }) {
  const filter = [within && part.filter ? `(${within})` : within, part.filter].filter(Boolean).join(" ");
  go({ filter, run: part.leading_run, view: "conversation" });
}

/** `day`, `6 hours` */
export const periodName = ({ unit, units_in_period: count }: RunsOverview) =>
  count === 1 ? unit : `${count} ${unit}s`;
