import type { Excerpt } from "../bindings/Excerpt";
import { runs } from "../bridge/library";
import type { ValueSource } from "../components/JsonTree";

/** Loads the rest of the value that lies at `root` in an event. */
export function valueSource(run_id: string, event: number, root: number[]): ValueSource {
  const place = (path: number[]) => ({ run_id, event, path: [...root, ...path] });
  return {
    more: (path, from) => runs.ask<Excerpt>({ op: "more_of", place: place(path), from }),
    whole: (path) => runs.ask<string>({ op: "whole_value", place: place(path) }),
  };
}
