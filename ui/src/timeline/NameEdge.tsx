// The edge between the names and the waterfall. It moves for deep trees and long names, and stays from run to run.

import type { KeyboardEvent, RefObject } from "react";
import { create } from "zustand";
import { useSize } from "../components";
import { clamp } from "./axis";
import { followDrag } from "./drag";

const NARROWEST = 230;
const WIDEST = 900;
const KEY_STEPS: Record<string, number> = { ArrowLeft: -40, ArrowRight: 40 };

/** In pixels, once the user has chosen. */
export const useNamesWidth = create<number | null>(() => null);

export function NameEdge({ names }: { names: RefObject<HTMLDivElement | null> }) {
  const { width } = useSize(names);

  /** Starts from the width of this moment: the observed one may be a frame behind. */
  function resizer() {
    const from = names.current?.clientWidth ?? width;
    return (dx: number) => useNamesWidth.setState(clamp(from + dx, NARROWEST, WIDEST), true);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = KEY_STEPS[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    resizer()(step);
  }

  return (
    <hr
      className="name-edge"
      tabIndex={0}
      title="Drag to make room for names; double-click to undo"
      aria-label="Width of the names"
      aria-orientation="vertical"
      aria-valuemin={NARROWEST}
      aria-valuemax={WIDEST}
      aria-valuenow={Math.round(width)}
      onKeyDown={onKeyDown}
      onDoubleClick={() => useNamesWidth.setState(null, true)}
      onPointerDown={(event) => followDrag(event, resizer())}
    />
  );
}
