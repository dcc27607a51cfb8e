import { act } from "../bridge/api";
import { useLibrary } from "../bridge/watch";
import { Button } from "../components";
import { formatBytes } from "../format";

/** The long work that is running, if there is any. */
export function Progress() {
  const loading = useLibrary((library) => library.status?.loading);
  if (!loading) return null;
  const { title, done_bytes, total_bytes } = loading;
  return (
    <div className="loading stack">
      <span className="clip">{title}</span>
      <progress aria-label={title} value={total_bytes ? done_bytes : undefined} max={total_bytes || 1} />
      <div className="row">
        <span className="muted small num">
          {total_bytes > 0 && `${formatBytes(done_bytes)} of ${formatBytes(total_bytes)}`}
        </span>
        <Button small className="push" onClick={() => act("library.cancel_loading", {})}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
