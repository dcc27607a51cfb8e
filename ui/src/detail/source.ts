import type { EventId } from "../bindings/EventId";
import { ask } from "../bridge/api";
import type { ValueSource } from "../components/JsonTree";

/** Loads the rest of the value that lies at `root` in an event. */
export function valueSource(run_id: string, event: EventId, root: number[]): ValueSource {
  const place = (path: number[]) => ({ run_id, event, path: [...root, ...path] });
  return {
    more: (path, from) => ask("run.more_of", { place: place(path), from }),
    whole: (path) => ask("run.whole_value", { place: place(path) }),
  };
}
