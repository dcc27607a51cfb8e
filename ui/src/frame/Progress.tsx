import { act } from "../bridge/api";
import { useLibrary } from "../bridge/watch";
import { Button } from "../components";
import { progressOf } from "./progressOf";

/** The long work that is running, if there is any. */
export function Progress() {
  const loading = useLibrary((library) => library.status?.loading);
  if (!loading) return null;
  const { title } = loading;
  const { share, words } = progressOf(loading);
  return (
    <div className="loading stack">
      <span className="clip">{title}</span>
      <progress key={String(share === undefined)} aria-label={title} value={share} />
      <div className="row">
        <span className="muted small num clip">{words}</span>
        <Button small className="push" onClick={() => act("library.cancel_loading", {})}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
