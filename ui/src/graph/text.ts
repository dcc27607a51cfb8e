// SVG neither wraps nor clips text, so it is measured here.

let pen: CanvasRenderingContext2D | null | undefined;

export function textWidth(text: string, size = 11, weight = 500): number {
  pen ??= document.createElement("canvas").getContext("2d");
  if (!pen) return text.length * size * 0.6;
  pen.font = `${weight} ${size}px "Inter Variable", sans-serif`;
  // Tabular figures are a little wider than those that a canvas measures.
  return pen.measureText(text).width + (text.match(/1/g)?.length ?? 0) * size * 0.2;
}

/** Cuts the middle out, since the names of siblings tend to differ at one end or the other. */
export function clipped(text: string, room: number, size = 11, weight = 500): string {
  const letters = [...(text.length > 200 ? text.slice(0, 100) + text.slice(-100) : text)];
  let shown = letters.join("");
  for (let kept = Math.min(letters.length - 1, Math.floor(room / 4)); kept > 2; kept--) {
    if (textWidth(shown, size, weight) <= room) break;
    const tail = Math.floor(kept / 3);
    shown = `${letters.slice(0, kept - tail).join("")}…${letters.slice(-tail).join("")}`;
  }
  return shown;
}
