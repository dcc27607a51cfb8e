import type { PointerEvent as PressEvent } from "react";

const SLACK = 3;

/** Follows a press until it is let go. `onEnd` learns whether it moved, or was only a click. */
export function followDrag(press: PressEvent, onMove: (dx: number) => void, onEnd?: (moved: boolean) => void) {
  if (press.button !== 0) return;
  const stop = new AbortController();
  let moved = false;
  const move = ({ clientX }: PointerEvent) => {
    moved ||= Math.abs(clientX - press.clientX) > SLACK;
    if (moved) onMove(clientX - press.clientX);
  };
  const end = () => {
    stop.abort();
    onEnd?.(moved);
  };
  addEventListener("pointermove", move, { signal: stop.signal });
  addEventListener("pointerup", end, { signal: stop.signal });
  addEventListener("pointercancel", end, { signal: stop.signal });
}
