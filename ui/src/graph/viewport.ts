import { type PointerEvent, type RefObject, useEffect, useRef, useState } from "react";
import { useSize } from "../components";
import { type Box, centre, type Point, type Size } from "./geometry";

/** The point of the picture that is in the middle of the canvas, and the scale. */
interface Camera extends Point {
  scale: number;
}

const MARGIN = 8;
/** Below this the names cannot be read, so a graph opens on a part of itself instead. */
const LEGIBLE = 0.62;
const CLOSE_UP = 0.85;
const LARGEST = 2;
const DRAG_PIXELS = 4;

const fitScale = (box: Box, size: Size) =>
  Math.max(0.005, Math.min(1, (size.width - 2 * MARGIN) / box.width, (size.height - 2 * MARGIN) / box.height));

/** The nearest camera that shows no more void than it must. */
function inside(camera: Camera, bounds: Box, size: Size): Camera {
  const along = (at: number, start: number, length: number, seen: number) =>
    length <= seen ? start + length / 2 : Math.min(Math.max(at, start + seen / 2), start + length - seen / 2);
  return {
    x: along(camera.x, bounds.x, bounds.width, size.width / camera.scale),
    y: along(camera.y, bounds.y, bounds.height, size.height / camera.scale),
    scale: camera.scale,
  };
}

/** Pan and zoom. Until the user moves, it shows all of `bounds` or, if that is too small to read, `focus`. */
export function useViewport(canvas: RefObject<HTMLElement | null>, bounds: Box, focus: Box) {
  const size = useSize(canvas);
  const [moved, setMoved] = useState<Camera | null>(null);
  const whole = { ...centre(bounds), scale: fitScale(bounds, size) };
  const opening = whole.scale >= LEGIBLE ? whole : inside({ ...centre(focus), scale: CLOSE_UP }, bounds, size);
  const camera = moved ?? opening;
  const [width, height] = [size.width / camera.scale, size.height / camera.scale];
  const seen = { x: camera.x - width / 2, y: camera.y - height / 2, width, height };
  const shows = (box: Box) =>
    box.x >= seen.x && box.y >= seen.y && box.x + box.width <= seen.x + width && box.y + box.height <= seen.y + height;

  const move = (change: (camera: Camera) => Camera) =>
    setMoved((old) => {
      const next = change(old ?? opening);
      // The picture cannot be pushed out of sight.
      const x = Math.min(Math.max(next.x, bounds.x), bounds.x + bounds.width);
      return { ...next, x, y: Math.min(Math.max(next.y, bounds.y), bounds.y + bounds.height) };
    });
  const pan = (dx: number, dy: number) => move(({ x, y, scale }) => ({ x: x + dx / scale, y: y + dy / scale, scale }));
  /** `about` is in pixels from the middle of the canvas, and stays where it is. */
  const zoom = (factor: number, about: Point = { x: 0, y: 0 }) =>
    move(({ x, y, scale }) => {
      const next = Math.min(Math.max(scale * factor, Math.min(whole.scale, LEGIBLE)), LARGEST);
      const shift = 1 / scale - 1 / next;
      return { x: x + about.x * shift, y: y + about.y * shift, scale: next };
    });

  // React listens to the wheel passively, and so could not keep Ctrl and the wheel from zooming the page.
  useEffect(() => {
    const target = canvas.current;
    const onWheel = (event: WheelEvent) => {
      event.preventDefault();
      if (!target || !(event.ctrlKey || event.metaKey)) return pan(event.deltaX, event.deltaY);
      const middle = centre(target.getBoundingClientRect());
      zoom(2 ** (-event.deltaY / 300), { x: event.clientX - middle.x, y: event.clientY - middle.y });
    };
    target?.addEventListener("wheel", onWheel, { passive: false });
    return () => target?.removeEventListener("wheel", onWheel);
  });

  const grip = useRef<Point | null>(null);
  const dragging = {
    onPointerDown: (event: PointerEvent) => {
      grip.current = { x: event.clientX, y: event.clientY };
    },
    onPointerMove: (event: PointerEvent) => {
      if (!event.buttons) grip.current = null;
      if (!grip.current) return;
      const [dx, dy] = [grip.current.x - event.clientX, grip.current.y - event.clientY];
      // Capturing the pointer also keeps the drag from ending in a click on a node.
      if (!event.currentTarget.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < DRAG_PIXELS) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      grip.current = { x: event.clientX, y: event.clientY };
      pan(dx, dy);
    },
  };

  return {
    size,
    seen,
    scale: camera.scale,
    showsAll: shows(bounds),
    dragging,
    pan,
    zoom,
    lookAt: (point: Point) => move(({ scale }) => ({ ...point, scale })),
    fitAll: () => setMoved(whole.scale >= LEGIBLE ? null : whole),
    closeUp: (box: Box) => setMoved({ ...centre(box), scale: fitScale(box, size) }),
    reveal: (box: Box) => {
      if (size.width && !shows(box)) setMoved(inside({ ...centre(box), scale: camera.scale }, bounds, size));
    },
  };
}

export type Viewport = ReturnType<typeof useViewport>;
