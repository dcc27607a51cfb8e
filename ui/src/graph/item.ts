/** The item at an index that a drawing or its layout gave, and that must therefore be there. */
export function item<T>(list: ArrayLike<T>, index: number): T {
  const found = list[index < 0 ? list.length + index : index];
  if (found === undefined) throw new RangeError(`The graph has no item ${index} in a list of ${list.length}.`);
  return found;
}
