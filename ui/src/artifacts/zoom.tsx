import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { type PointerEvent, type ReactNode, useRef, useState } from "react";
import { Button } from "../components";
import { useCommands } from "../state/commands";
import { type Lens, MOST, moved, WHOLE } from "./lens";
import { frameOf } from "./Preview";

const STEP = 2;

export interface Zoom {
  lens: Lens;
  set: (lens: Lens) => void;
}

/** One lens for all the pictures that it is given to, so that they move in step. */
export function useZoom(isEnabled: boolean): Zoom {
  const [lens, setLens] = useState(WHOLE);
  const set = (next: Lens) => setLens(moved(next));
  const command = { group: "Artifacts", disabled: !isEnabled };
  useCommands([
    { ...command, title: "Enlarge the picture", keys: ["w"], run: () => set({ ...lens, scale: lens.scale * STEP }) },
    { ...command, title: "Shrink the picture", keys: ["s"], run: () => set({ ...lens, scale: lens.scale / STEP }) },
    { ...command, title: "Fit the picture", keys: ["f"], run: () => set(WHOLE) },
  ]);
  return { lens, set };
}

export function ZoomButtons({ zoom: { lens, set } }: { zoom: Zoom }) {
  const by = (factor: number) => () => set({ ...lens, scale: lens.scale * factor });
  return (
    <div className="artifact-zoom row">
      <Button small icon={ZoomOut} label="Shrink" disabled={lens.scale === 1} onClick={by(1 / STEP)} />
      <Button small icon={ZoomIn} label="Enlarge" disabled={lens.scale === MOST} onClick={by(STEP)} />
      <Button small icon={Maximize} label="Fit" disabled={lens.scale === 1} onClick={() => set(WHOLE)} />
      {lens.scale > 1 && <span className="muted num">{lens.scale}× · drag to move</span>}
    </div>
  );
}

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Shows a picture through a lens. Enlarged, it takes all the width that there is. */
export function Zoomed(props: { zoom: Zoom; size: { width: number; height: number }; children: ReactNode }) {
  const { zoom, size, children } = props;
  const { scale, x, y } = zoom.lens;
  const grip = useRef({ x: 0, y: 0 });
  if (scale === 1) return children;
  const move = (across: number, down: number) => zoom.set({ scale, x: x + across, y: y + down });
  const pictureIn = (view: Element) => view.firstElementChild?.getBoundingClientRect();
  function drag(event: PointerEvent) {
    const picture = pictureIn(event.currentTarget);
    if (!picture || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
    move((grip.current.x - event.clientX) / picture.width, (grip.current.y - event.clientY) / picture.height);
    grip.current = { x: event.clientX, y: event.clientY };
  }
  return (
    <figure
      className="artifact-zoomed"
      aria-label="The enlarged picture. The arrows move it."
      // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
      tabIndex={0}
      data-scrolls
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        grip.current = { x: event.clientX, y: event.clientY };
      }}
      onPointerMove={drag}
      onWheel={(event) => {
        const picture = pictureIn(event.currentTarget);
        if (picture) move(event.deltaX / picture.width, event.deltaY / picture.height);
      }}
      onKeyDown={(event) => {
        const [across, down] = ARROWS[event.key] ?? [0, 0];
        if (across || down) event.preventDefault();
        move(across / scale / 4, down / scale / 4);
      }}
    >
      <div style={{ width: `calc(${frameOf(size).width} * ${scale})`, translate: `${-100 * x}% ${-100 * y}%` }}>
        {children}
      </div>
    </figure>
  );
}
