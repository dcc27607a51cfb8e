import type { PointerEvent } from "react";
import type { Drawing } from "../bindings/Drawing";
import { item } from "./item";
import type { Layout } from "./layout";
import type { Viewport } from "./viewport";
import { toneOf } from "./words";

/** It takes this share of the canvas at most, and these many pixels. */
const SHARE = 0.22;
const MOST = 150;
const LEAST = 44;

/** The whole graph, with its alerts, while the canvas shows a part. */
export function Minimap({ drawing, layout, viewport }: { drawing: Drawing; layout: Layout; viewport: Viewport }) {
  const { bounds } = layout;
  const scale = Math.min(MOST, SHARE * viewport.size.width) / Math.max(bounds.width, bounds.height);
  // A long, thin graph is stretched, or its map would be a hair.
  const [width, height] = [Math.max(LEAST, bounds.width * scale), Math.max(LEAST, bounds.height * scale)];
  const [across, down] = [width / bounds.width, height / bounds.height];
  const small = (box: typeof bounds, least: number) => ({
    x: (box.x - bounds.x) * across,
    y: (box.y - bounds.y) * down,
    width: Math.max(least, box.width * across),
    height: Math.max(least, box.height * down),
  });
  const look = (event: PointerEvent) => {
    if (!event.buttons) return;
    const { x, y } = event.currentTarget.getBoundingClientRect();
    viewport.lookAt({ x: bounds.x + (event.clientX - x) / across, y: bounds.y + (event.clientY - y) / down });
  };
  const alertsLast = [...drawing.nodes.entries()].sort(([, one], [, other]) => +!!one.row.alert - +!!other.row.alert);
  return (
    <svg
      className="graph-minimap"
      width={width}
      height={height}
      aria-hidden="true"
      onPointerDown={look}
      onPointerMove={look}
    >
      {alertsLast.map(([index, { row }]) => (
        <rect key={index} data-tone={toneOf(row.alert)} {...small(item(layout.nodes, index), row.alert ? 4 : 1)} />
      ))}
      <rect className="graph-seen" {...small(viewport.seen, 3)} />
    </svg>
  );
}
