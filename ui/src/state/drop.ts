import { type RefObject, useEffect, useRef } from "react";
import { create } from "zustand";

interface Target {
  element: RefObject<HTMLElement | null>;
  onDrop: RefObject<(paths: string[]) => void>;
}

const targets = new Set<Target>();

/** Where files are being dragged: over a view's own target, over the rest of the window, or nowhere. */
export const useDrag = create<{ over: HTMLElement | "window" | null }>(() => ({ over: null }));

/** Takes the files dropped on an element, which would otherwise be opened as logs. True while files hover there. */
export function useDropTarget(element: RefObject<HTMLElement | null>, onDrop: (paths: string[]) => void): boolean {
  const latest = useRef(onDrop);
  latest.current = onDrop;
  useEffect(() => {
    const target = { element, onDrop: latest };
    targets.add(target);
    return () => void targets.delete(target);
  }, [element]);
  return useDrag(({ over }) => over !== null && over === element.current);
}

export function dropTargetAt(x: number, y: number): Target | undefined {
  const under = document.elementFromPoint(x, y);
  return [...targets].find(({ element }) => element.current?.contains(under));
}
