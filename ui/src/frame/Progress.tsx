import { act } from "../bridge/api";
import { useLibrary } from "../bridge/watch";
import { Button } from "../components";
import { formatBytes } from "../format";

/** The load that is running, if there is one. */
export function Progress() {
  const loading = useLibrary((library) => library.status?.loading);
  if (!loading) return null;
  const { name, done_bytes, total_bytes } = loading;
  return (
    <div className="loading stack">
      <span className="clip">Reading {name}</span>
      <progress aria-label={`Reading ${name}`} value={done_bytes} max={total_bytes || 1} />
      <div className="row">
        <span className="muted small num">
          {formatBytes(done_bytes)} of {formatBytes(total_bytes)}
        </span>
        <Button small className="push" onClick={() => act("library.cancel_loading", {})}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
