// The scene as a file that looks the same outside the window.

import { ask } from "../bridge/api";
import { notify, notifyError } from "../state/notices";
import type { Box } from "./geometry";
import { item } from "./item";

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = ["fill", "stroke"];
const STROKE = ["stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin"];
const TYPE = ["font-family", "font-size", "font-weight", "text-anchor"];
const MOST_PIXELS = 32e6;
const LONGEST_SIDE = 16_000;

/** Colours mixed by CSS come as `color(srgb …)`, which few SVG programs read. */
function plainColour(colour: string): string {
  const parts = colour.match(/^color\(srgb ([\d.e-]+) ([\d.e-]+) ([\d.e-]+)(?: \/ ([\d.]+))?\)$/);
  if (!parts) return colour;
  const channels = parts.slice(1, 4).map((part) => Math.round(Number(part) * 255));
  return `rgba(${channels.join(", ")}, ${parts[4] ?? 1})`;
}

function asSvg(scene: Element, { x, y, width, height }: Box): string {
  const copy = scene.cloneNode(true) as Element;
  copy.removeAttribute("class");
  const copies = copy.querySelectorAll("*");
  scene.querySelectorAll("*").forEach((original, index) => {
    const [style, element] = [getComputedStyle(original), item(copies, index)];
    for (const name of element.getAttributeNames()) {
      if (/^(class|style|role|tabindex|data-.*|aria-.*)$/.test(name)) element.removeAttribute(name);
    }
    if (["g", "svg", "title"].includes(element.tagName)) return;
    for (const name of COLOURS) element.setAttribute(name, plainColour(style.getPropertyValue(name)));
    // Where the window's font is missing, another must fit the same room.
    if (original instanceof SVGTextElement && !original.childElementCount) {
      element.setAttribute("textLength", original.getComputedTextLength().toFixed(1));
      element.setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
    const others = ["text", "tspan"].includes(element.tagName) ? TYPE : STROKE;
    for (const name of others) element.setAttribute(name, style.getPropertyValue(name));
  });
  const [root, paper] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "rect")];
  const fill = getComputedStyle(scene).getPropertyValue("--bg-canvas");
  for (const [name, value] of Object.entries({ x, y, width, height, fill })) paper.setAttribute(name, `${value}`);
  const viewBox = `${x} ${y} ${width} ${height}`;
  for (const [name, value] of Object.entries({ width, height, viewBox })) root.setAttribute(name, `${value}`);
  root.append(paper, copy);
  // A log may hold characters that XML cannot.
  return new XMLSerializer().serializeToString(root).replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ");
}

async function asPng(svg: string, { width, height }: Box): Promise<Uint8Array> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const scale = Math.min(2, Math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / Math.max(width, height));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise<Blob | null>((done) => canvas.toBlob(done));
  if (!png) throw new Error("The graph is too large for a PNG. Export it as SVG.");
  return new Uint8Array(await png.arrayBuffer());
}

export async function savePicture(scene: Element, bounds: Box, name: string, format: "svg" | "png") {
  try {
    const svg = asSvg(scene, bounds);
    const bytes = format === "svg" ? new TextEncoder().encode(svg) : await asPng(svg, bounds);
    const path = await ask("graph.save_picture", {
      name: `${name.slice(0, 60)}.${format}`,
      bytes: [...bytes],
    });
    if (path) notify(`Saved ${path}`);
  } catch (error) {
    notifyError(error);
  }
}
