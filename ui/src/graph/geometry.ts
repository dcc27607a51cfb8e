export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Point, Size {}

export const NODE: Size = { width: 176, height: 58 };

export const centre = (box: Box): Point => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

export const overlaps = (one: Box, other: Box) =>
  one.x < other.x + other.width &&
  other.x < one.x + one.width &&
  one.y < other.y + other.height &&
  other.y < one.y + one.height;

export function around(boxes: (Point & Partial<Size>)[], margin = 0): Box {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width = 0, height = 0 } of boxes) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return { x: left - margin, y: top - margin, width: right - left + 2 * margin, height: bottom - top + 2 * margin };
}

const CORNER = 9;

/** An SVG path through the points, with its corners rounded. */
export function rounded(points: Point[]): string {
  const distance = (from: Point, to: Point) => Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const steps = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x},${point.y}`;
    const radius = Math.min(CORNER, distance(before, point) / 2, distance(point, after) / 2);
    const towards = (other: Point) => {
      const share = radius / distance(point, other);
      return `${point.x + (other.x - point.x) * share},${point.y + (other.y - point.y) * share}`;
    };
    return `L${towards(before)}Q${point.x},${point.y} ${towards(after)}`;
  });
  return steps.join("");
}
