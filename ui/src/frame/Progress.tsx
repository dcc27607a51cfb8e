import { library } from "../bridge/library";
import { useDesk } from "../bridge/watch";
import { Button } from "../components";
import { formatBytes } from "../format";

/** The load that is running, if there is one. */
export function Progress() {
  const loading = useDesk((desk) => desk.status?.loading);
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
        <Button small className="push" onClick={() => library.act({ op: "cancel_loading" })}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
