import { getCurrentWebview } from "@tauri-apps/api/webview";
import { useEffect } from "react";
import { act } from "../bridge/api";
import { isMac } from "../state/commands";
import { dropTargetAt, useDrag } from "../state/drop";

/** Opens the files that are dropped anywhere, unless a view's own target takes them. */
export function DropZone() {
  useEffect(() => {
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      if (payload.type === "leave") return useDrag.setState({ over: null });
      // macOS reports points, whatever the type says.
      const { x, y } = payload.position.toLogical(isMac ? 1 : devicePixelRatio);
      const target = dropTargetAt(x, y);
      useDrag.setState({ over: payload.type === "drop" ? null : (target?.element.current ?? "window") });
      if (payload.type !== "drop") return;
      if (target) target.onDrop.current(payload.paths);
      else void act("library.open_dropped", { paths: payload.paths });
    });
    return () => void listening.then((stop) => stop());
  }, []);
  const isOver = useDrag((drag) => drag.over === "window");
  return (
    isOver && (
      <div className="drop-veil">
        <b>Drop to open</b>
      </div>
    )
  );
}
