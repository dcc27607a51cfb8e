import { File, Route, Wrench } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import type { Drawing } from "../bindings/Drawing";
import type { GraphBasis } from "../bindings/GraphBasis";
import { Chip, DetailPanel, Segmented, Toolbar } from "../components";
import { fileName, plural } from "../format";
import { useCommands } from "../state/commands";
import { select, useParam, useView } from "../state/view";
import { Canvas } from "./Canvas";
import { AuditPanel } from "./Cards";
import { EdgeDetail } from "./EdgeDetail";
import { item } from "./item";
import type { Measure } from "./measure";
import { NodeDetail, showOnTimeline } from "./NodeDetail";
import { Notes, SourceMenu, useGraphSource } from "./Source";
import { chosenIn, selectEdge, selectNode, type Target } from "./selection";

const BASES: Record<GraphBasis, string> = {
  declared: "Declared graph",
  edges: "Drawn from its edges",
  visits: "Drawn from its visits",
  calls: "Drawn from its calls",
};

const MEASURES = [
  { value: "latency", label: "Latency" },
  { value: "cost", label: "Cost" },
] as const;

interface Props {
  whole: Drawing;
  /** The moment of a replay. */
  drawing?: Drawing;
  /** Null unless one run is drawn. */
  runId: string | null;
  /** Stands for the graph's source. */
  title?: string;
  /** The node to mark while none is selected: that of the selected call, or of the replay. */
  marked?: string | null;
  /** More controls for the toolbar. */
  children?: ReactNode;
}

/** A drawing with its selection, keys and detail. */
export function Board({ whole, drawing = whole, runId, title, marked, children }: Props) {
  const selection = useView((state) => state.selection);
  const source = useGraphSource(runId);
  const hasCost = whole.nodes.some(({ row }) => row.cost_usd);
  const [measure, setMeasure] = useParam<Measure>("graphColour", hasCost ? "cost" : "latency");
  const [showsAudit, setShowsAudit] = useState(whole.runs === 0);
  const selected = chosenIn(drawing, selection);
  const chosen = selected.node < 0 && selected.edge < 0 ? chosenIn(drawing, { node: marked ?? undefined }) : selected;

  const openAudit = useCallback(() => {
    setShowsAudit(true);
    select({});
  }, []);
  const pick = useCallback(
    (target: Target) => {
      if ("node" in target) selectNode(drawing, target.node);
      else selectEdge(drawing, target.edge);
    },
    [drawing],
  );
  const open = useCallback(
    (index: number) => {
      const { row, call } = item(drawing.nodes, index);
      if (call !== null) showOnTimeline(row.node, call);
    },
    [drawing],
  );

  const path = [...whole.nodes.keys()];
  path.sort((one, other) => (item(whole.nodes, one).row.order ?? 1e9) - (item(whole.nodes, other).row.order ?? 1e9));
  const step = (by: number) => {
    const at = path.indexOf(drawing.edges[chosen.edge]?.from ?? chosen.node);
    selectNode(drawing, item(path, Math.min(Math.max(at + by, 0), path.length - 1)));
  };
  const stepEdge = (by: number) => {
    const first = drawing.edges.findIndex(({ from, to }) => (by > 0 ? from : to) === chosen.node);
    const next = chosen.edge < 0 ? Math.max(first, 0) : chosen.edge + by;
    if (drawing.edges[next]) selectEdge(drawing, next);
  };
  const hasAudit = whole.basis === "declared";
  const other = measure === "cost" ? "latency" : "cost";
  useCommands(
    [
      { title: "Next node", keys: ["j", "ArrowDown"], run: () => step(1) },
      { title: "Previous node", keys: ["k", "ArrowUp"], run: () => step(-1) },
      { title: "Next edge", keys: ["ArrowRight"], run: () => stepEdge(1) },
      { title: "Previous edge", keys: ["ArrowLeft"], run: () => stepEdge(-1) },
      {
        title: "Show the node on the timeline",
        keys: ["Enter"],
        disabled: !runId || chosen.node < 0,
        run: () => open(chosen.node),
      },
      { title: `Colour by ${other}`, keys: ["c"], disabled: !whole.runs, run: () => setMeasure(other) },
      { title: "Show the audit", disabled: !hasAudit, run: openAudit },
    ].map((command) => ({ ...command, group: "Graph" })),
  );

  const ran = drawing.nodes.filter(({ row }) => row.visits).length;
  const nodes = plural(drawing.nodes.length, "node");
  const isAuditOpen = showsAudit && Object.values(selection).every((part) => part === undefined);
  return (
    <>
      {whole.runs > 0 && (
        <Toolbar>
          {runId !== null && <SourceMenu runId={runId} source={source} />}
          {children}
          <span className="soft wide-only">Colour by</span>
          <Segmented label="Colour by" value={measure} options={MEASURES} onChange={setMeasure} />
        </Toolbar>
      )}
      <Notes source={source} leftOut={drawing.left_out} />
      <Canvas {...{ whole, drawing, measure, chosen }} onPick={pick} onOpen={open}>
        <div className="row soft">
          {hasAudit ? <File /> : <Route />}
          <span className="clip">
            {title ?? (hasAudit && source?.file ? fileName(source.file) : BASES[whole.basis])}
          </span>
        </div>
        <div>{whole.runs ? `${ran} of ${nodes} ran` : `${nodes}, ${plural(drawing.edges.length, "edge")}`}</div>
        {hasAudit && (whole.defects.length > 0 || whole.notes.length > 0 || !whole.runs) && (
          <Chip icon={Wrench} pressed={isAuditOpen} onClick={() => (isAuditOpen ? setShowsAudit(false) : openAudit())}>
            Audit:{" "}
            {whole.defects.length || !whole.notes.length
              ? plural(whole.defects.length, "defect")
              : plural(whole.notes.length, "note")}
          </Chip>
        )}
      </Canvas>
      {selected.node >= 0 ? (
        <DetailPanel>
          <NodeDetail drawing={drawing} index={selected.node} runId={runId} />
        </DetailPanel>
      ) : selected.edge >= 0 ? (
        <DetailPanel>
          <EdgeDetail key={selected.edge} drawing={drawing} index={selected.edge} runId={runId} />
        </DetailPanel>
      ) : (
        isAuditOpen && (
          <DetailPanel>
            <AuditPanel drawing={drawing} onPick={pick} onClose={() => setShowsAudit(false)} />
          </DetailPanel>
        )
      )}
    </>
  );
}
