/** WebKit cannot lay out a much taller element precisely, so a longer list gets a scaled scrollbar. */
const TALLEST = 8_000_000;

export interface Rows {
  count: number;
  rowHeight: number;
  /** The rows that have a heading above them, ascending. */
  headed: readonly number[];
  headingHeight: number;
}

/** The first of `0..length` for which `holds` is false, given that it is true before it and never after. */
export function partitionPoint(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Where rows lie in a list of its true height, and how that maps to the scrollbar. */
export function measure({ count, rowHeight, headed, headingHeight }: Rows, viewport: number) {
  const topOf = (row: number) =>
    row * rowHeight + headingHeight * partitionPoint(headed.length, (at) => (headed[at] ?? 0) <= row);
  const height = topOf(count);
  const shownHeight = Math.min(height, TALLEST);
  const lastOffset = Math.max(0, height - viewport);
  return {
    topOf,
    rowAt: (offset: number) => partitionPoint(count, (row) => topOf(row) + rowHeight <= offset),
    shownHeight,
    lastOffset,
    /** Pixels of list for each pixel of scrolling. */
    scale: height > TALLEST ? lastOffset / (shownHeight - viewport) : 1,
  };
}
