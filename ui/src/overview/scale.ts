/** The first round number at or above a value whose half is round too. */
export function roundUp(value: number): number {
  if (value <= 0) return 0;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10);
}

/** The same for milliseconds, in seconds, minutes, hours or days. */
export function roundUpDuration(ms: number): number {
  const unit = [86_400_000, 3_600_000, 60_000, 1000].find((unit) => ms > unit) ?? 1;
  return unit * roundUp(ms / unit);
}
