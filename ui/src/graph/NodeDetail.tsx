import { ArrowLeft, ArrowRight, ChartNoAxesGantt } from "lucide-react";
import { useState } from "react";
import type { CallId } from "../bindings/CallId";
import type { Drawing } from "../bindings/Drawing";
import type { DrawnNode } from "../bindings/DrawnNode";
import type { FigureSpread } from "../bindings/FigureSpread";
import { useAnswer } from "../bridge/api";
import { Button, Chip, DetailHead, Facts, Section, Status, StatusIcon } from "../components";
import { Evidence } from "../detail/Evidence";
import { formatCost, formatCount, formatDuration, plural, sentenceCase } from "../format";
import { go } from "../state/view";
import { Cards } from "./Cards";
import { item } from "./item";
import type { Measure } from "./measure";
import { iconOf } from "./NodeCard";
import { selectEdge } from "./selection";
import { edgeTrouble, figure, lapWords, nameOf } from "./words";

const PAGE = 20;

export const showOnTimeline = (node: string, call: CallId) => go({ view: "timeline", selection: { node, call } });

/** `runId` is null unless the drawing shows one run. */
export function NodeDetail({ drawing, index, runId }: { drawing: Drawing; index: number; runId: string | null }) {
  const node = item(drawing.nodes, index);
  const { row, join, spread, call } = node;
  const Icon = iconOf(node);
  const loop = drawing.loops.find(({ nodes, laps }) => runId && laps && nodes.includes(index));
  const cycles = drawing.defects.flatMap(({ nodes }, defect) => (nodes?.includes(row.node) ? [defect] : []));
  const status = row.status === "skipped" ? <Chip>Not run</Chip> : row.status && <Status status={row.status} />;
  const evidence = [...new Set(node.findings.flatMap((finding) => item(drawing.findings, finding).evidence))];
  const tokens =
    row.input_tokens !== null && `${formatCount(row.input_tokens)} in, ${formatCount(row.output_tokens)} out`;
  return (
    <>
      <DetailHead
        icon={<Icon />}
        kind={node.kind ? `${sentenceCase(node.kind)} node` : "Node"}
        title={row.node}
        badge={status}
      >
        {spread
          ? `Ran in ${spread.runs} of ${plural(drawing.runs, "run")}`
          : row.order && `Number ${row.order} on the path`}
      </DetailHead>
      <Cards drawing={drawing} of={{ findings: node.findings, defects: [...cycles, ...node.defects] }} />
      {row.visits > 0 && (
        <Section>
          <Facts
            facts={{
              Latency: spread ? (
                <Range node={node} measure="latency" of={spread.duration_ms} />
              ) : (
                figure(node, "latency")
              ),
              Cost: spread ? <Range node={node} measure="cost" of={spread.cost_usd} /> : figure(node, "cost"),
              Unpriced: row.unpriced_calls > 0 && plural(row.unpriced_calls, "model call"),
              Tokens: tokens,
              Branches: join && `${join.received} of ${join.expected}`,
              Loop: loop && Object.values(lapWords(loop)).filter(Boolean).join(" · "),
              Visits: spread && formatCount(row.visits),
              Alerts: spread?.alerted_runs ? `in ${plural(spread.alerted_runs, "run")}` : null,
            }}
          />
          {call !== null && (
            <Button
              className="graph-action"
              small
              icon={ChartNoAxesGantt}
              onClick={() => showOnTimeline(row.node, call)}
            >
              Show on the timeline
            </Button>
          )}
        </Section>
      )}
      {runId && call !== null && <Visits key={row.node} runId={runId} node={row.node} count={row.visits} />}
      {runId && evidence.length > 0 && <Evidence runId={runId} events={evidence} />}
      <Edges drawing={drawing} node={index} />
      {node.declared.length > 0 && (
        <Section title="Declared">
          <Facts facts={Object.fromEntries(node.declared)} />
        </Section>
      )}
    </>
  );
}

function Range({ node, measure, of }: { node: DrawnNode; measure: Measure; of: FigureSpread | null }) {
  if (!of) return figure(node, measure) || "–";
  const openWorst = () =>
    go({ run: of.worst_run_id, selection: { node: node.row.node }, params: { graphRuns: "one" } });
  return (
    <>
      median {figure(node, measure)},{" "}
      <button type="button" className="link" title={`Open ${of.worst_run_id}`} onClick={openWorst}>
        worst {figure(node, measure, of.worst)}
      </button>
    </>
  );
}

function Visits({ runId, node, count }: { runId: string; node: string; count: number }) {
  const [wanted, setFirst] = useState(0);
  const first = wanted < count ? wanted : 0;
  const end = Math.min(count, first + PAGE);
  const { data } = useAnswer("graph.visits", { run_id: runId, node, first, end }, { keep: true });
  const pager = count > PAGE && (
    <>
      <Button
        small
        variant="quiet"
        icon={ArrowLeft}
        label="Earlier visits"
        disabled={!first}
        onClick={() => setFirst(first - PAGE)}
      />
      <Button
        small
        variant="quiet"
        icon={ArrowRight}
        label="Later visits"
        disabled={end === count}
        onClick={() => setFirst(end)}
      />
    </>
  );
  return (
    <Section title={plural(count, "visit")} aside={pager}>
      {data?.map((visit) => (
        <button
          key={visit.number}
          type="button"
          className="graph-row num"
          title="Show on the timeline"
          onClick={() => showOnTimeline(node, visit.call)}
        >
          {visit.status !== "skipped" && <StatusIcon status={visit.status} />}
          Visit {formatCount(visit.number)}
          {visit.is_empty && <span className="muted">empty output</span>}
          <span className="push soft">{formatDuration(visit.duration_ms)}</span>
          <span className="graph-column soft">{formatCost(visit.cost_usd, visit.unpriced_calls)}</span>
        </button>
      ))}
    </Section>
  );
}

function Edges({ drawing, node }: { drawing: Drawing; node: number }) {
  const touching = [...drawing.edges.entries()].filter(([, { from, to }]) => from === node || to === node);
  if (!touching.length) return null;
  touching.sort(([, one], [, other]) => +(one.from === node) - +(other.from === node));
  return (
    <Section title="Edges">
      {touching.map(([index, edge]) => {
        const trouble = edgeTrouble(edge);
        const taken = drawing.runs === 0 ? edge.when : edge.taken ? `×${formatCount(edge.taken)}` : "not taken";
        return (
          <button key={index} type="button" className="graph-row" onClick={() => selectEdge(drawing, index)}>
            <span className="graph-way muted">{edge.from === node ? "to" : "from"}</span>
            <span className="clip">{nameOf(drawing, edge.from === node ? edge.to : edge.from)}</span>
            <span className={`push clip ${trouble ? "text-error" : "muted"}`}>{trouble ?? taken}</span>
          </button>
        );
      })}
    </Section>
  );
}
