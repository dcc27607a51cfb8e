import { Download, Maximize, Minus, Plus } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef } from "react";
import type { Drawing } from "../bindings/Drawing";
import { Button, Menu } from "../components";
import { formatCost, formatDuration } from "../format";
import { useCommands } from "../state/commands";
import { around } from "./geometry";
import { item } from "./item";
import { layOut } from "./layout";
import { Minimap } from "./Minimap";
import type { Measure } from "./measure";
import { savePicture } from "./picture";
import { Scene } from "./Scene";
import type { Chosen, Target } from "./selection";
import { placeTags } from "./tags";
import { useViewport } from "./viewport";
import { edgeTrouble, edgeWords, measured } from "./words";

const ZOOM_STEP = 1.3;
const PAN_PIXELS = 160;
/** On a smaller canvas, the minimap would cover the few nodes that are in sight. */
const ROOM_FOR_MAP = { width: 600, height: 420 };

interface Props {
  /** The drawing at the end of the run, which settles the layout and the scale of colours. */
  whole: Drawing;
  /** The same nodes and edges, at the moment shown. */
  drawing: Drawing;
  measure: Measure;
  chosen: Chosen;
  onPick: (target: Target) => void;
  onOpen: (node: number) => void;
  /** Stands in the top left corner. */
  children: ReactNode;
}

export function Canvas({ whole, drawing, measure, chosen, onPick, onOpen, children }: Props) {
  const canvas = useRef<HTMLDivElement>(null);
  const layout = useLayout(whole);
  const tags = useMemo(() => placeTags(drawing, layout), [drawing, layout]);
  const bounds = useMemo(() => around([layout.bounds, ...placeTags(whole, layout)], 2), [whole, layout]);
  const alerted = (["red", "amber"] as const).map((alert) => whole.nodes.findIndex(({ row }) => row.alert === alert));
  const viewport = useViewport(canvas, bounds, item(layout.nodes, alerted.find((node) => node >= 0) ?? 0));
  const hottest = Math.max(0, ...whole.nodes.map((node) => measured(node, measure) ?? 0));

  const edge = whole.edges[chosen.edge];
  const chosenBox = edge
    ? around([item(layout.nodes, edge.from), item(layout.nodes, edge.to)])
    : layout.nodes[chosen.node];
  const followChosen = useEffectEvent(() => {
    if (chosenBox) viewport.reveal(around([chosenBox], 12));
    const hasFocus = document.activeElement === document.body || document.activeElement?.matches(".graph-node");
    if (hasFocus)
      canvas.current?.querySelector<SVGElement>(`[data-index="${chosen.node}"]`)?.focus({ preventScroll: true });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: the detail panel narrows the canvas after the selection
  useEffect(() => followChosen(), [chosen.node, chosen.edge, viewport.size.width]);

  const save = (format: "svg" | "png") => {
    const scene = canvas.current?.querySelector(".graph-scene");
    if (scene) void savePicture(scene, around([bounds], 12), drawing.name ?? "graph", format);
  };
  const exports = (["svg", "png"] as const).map((format) => ({
    label: `Export the graph as ${format.toUpperCase()}`,
    run: () => save(format),
  }));
  const fit = () => (chosenBox && viewport.scale !== 1 ? viewport.closeUp(around([chosenBox], 40)) : viewport.fitAll());
  useCommands(
    [
      { title: "Zoom in", keys: ["w"], run: () => viewport.zoom(ZOOM_STEP) },
      { title: "Zoom out", keys: ["s"], run: () => viewport.zoom(1 / ZOOM_STEP) },
      { title: "Pan left", keys: ["a"], run: () => viewport.pan(-PAN_PIXELS, 0) },
      { title: "Pan right", keys: ["d"], run: () => viewport.pan(PAN_PIXELS, 0) },
      { title: "Pan up", keys: ["PageUp"], run: () => viewport.pan(0, -2 * PAN_PIXELS) },
      { title: "Pan down", keys: ["PageDown"], run: () => viewport.pan(0, 2 * PAN_PIXELS) },
      { title: "Fit the selection, or the graph", keys: ["f"], run: fit },
      ...exports.map(({ label, run }) => ({ title: label, run })),
    ].map((command) => ({ ...command, group: "Graph" })),
  );

  useDoubleClick(onOpen);

  const { x, y, width, height } = viewport.seen;
  const hasRoomForMap = viewport.size.width >= ROOM_FOR_MAP.width && viewport.size.height >= ROOM_FOR_MAP.height;
  return (
    <div className="graph-canvas" ref={canvas}>
      {/* biome-ignore lint/a11y/useSemanticElements: SVG has no fieldset */}
      <svg
        className="graph-picture"
        role="group"
        aria-label="Nodes and edges"
        viewBox={`${x} ${y} ${width} ${height}`}
        {...viewport.dragging}
      >
        <Scene
          {...{ drawing, layout, tags, measure, hottest, onPick, onOpen }}
          chosenNode={chosen.node}
          chosenEdge={chosen.edge}
        />
      </svg>
      <div className="graph-corner" data-at="top left">
        {children}
      </div>
      {drawing.runs > 0 && <HeatScale measure={measure} hottest={hottest} isMedian={drawing.runs > 1} />}
      {drawing.runs > 0 && (
        <div className="graph-corner graph-legend" data-at="bottom left">
          <span data-line="solid">taken</span>
          {whole.edges.some(({ gap }) => gap) && <span data-line="dashed">brought nothing</span>}
          {whole.edges.some(({ taken, gap }) => !taken && !gap) && <span data-line="dotted">not taken</span>}
        </div>
      )}
      <div className="graph-corner" data-at="bottom right">
        {!viewport.showsAll && hasRoomForMap && <Minimap drawing={drawing} layout={layout} viewport={viewport} />}
        <div className="graph-controls">
          <Button variant="quiet" icon={Minus} label="Zoom out" onClick={() => viewport.zoom(1 / ZOOM_STEP)} />
          <Button variant="quiet" icon={Plus} label="Zoom in" onClick={() => viewport.zoom(ZOOM_STEP)} />
          <Button variant="quiet" icon={Maximize} label="Fit the graph" onClick={viewport.fitAll} />
          <Menu entries={exports}>
            <Button variant="quiet" icon={Download} label="Export the graph" />
          </Menu>
        </div>
      </div>
    </div>
  );
}

/** The first click on a node opens the detail, which moves or covers the node, so the second may land anywhere. */
function useDoubleClick(onOpen: (node: number) => void) {
  const node = useRef<string>(undefined);
  const onClick = useEffectEvent((event: MouseEvent) => {
    if (event.detail === 2 && node.current !== undefined) {
      event.stopPropagation();
      onOpen(Number(node.current));
    } else node.current = (event.target as Element).closest<SVGElement>(".graph-node")?.dataset.index;
  });
  useEffect(() => {
    const listener = (event: MouseEvent) => onClick(event);
    addEventListener("click", listener, true);
    return () => removeEventListener("click", listener, true);
  }, []);
}

/** A run that grows is drawn again and again, but laid out only when its shape changes. */
function useLayout(drawing: Drawing) {
  const shape = JSON.stringify({
    nodes: drawing.nodes.map(({ parent }) => ({ parent })),
    edges: drawing.edges.map((edge) => {
      const hasLabel = !!(edgeTrouble(edge) || edgeWords(edge, drawing) || edge.defects.length);
      return { from: edge.from, to: edge.to, is_back: edge.is_back, hasLabel };
    }),
    loops: drawing.loops.map(({ nodes }) => ({ nodes })),
  });
  return useMemo(() => layOut(JSON.parse(shape)), [shape]);
}

function HeatScale({ measure, hottest, isMedian }: { measure: Measure; hottest: number; isMedian: boolean }) {
  const title = `${isMedian ? `Median ${measure}` : measure === "cost" ? "Cost" : "Latency"} per node`;
  return (
    <div className="graph-corner graph-heat" data-at="top right">
      {hottest ? title : `No ${measure} is known`}
      {hottest > 0 && (
        <>
          <i />
          <div className="row num">
            0<span className="push">{measure === "cost" ? formatCost(hottest) : formatDuration(hottest)}</span>
          </div>
        </>
      )}
    </div>
  );
}
