/** How far a picture is enlarged, and which point of it is in the middle, as shares of its sides. */
export interface Lens {
  scale: number;
  x: number;
  y: number;
}

export const WHOLE: Lens = { scale: 1, x: 0.5, y: 0.5 };
export const MOST = 64;

const within = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

/** The middle stays so far from each edge that no empty band shows above or below. */
export function moved({ scale, x, y }: Lens): Lens {
  const kept = within(scale, 1, MOST);
  const margin = 0.5 / kept;
  return { scale: kept, x: within(x, margin, 1 - margin), y: within(y, margin, 1 - margin) };
}
