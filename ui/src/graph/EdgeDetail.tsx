import { Check, MoveRight, X } from "lucide-react";
import { useState } from "react";
import type { ContractTerm } from "../bindings/ContractTerm";
import type { Drawing } from "../bindings/Drawing";
import type { EdgeState } from "../bindings/EdgeState";
import type { Passage } from "../bindings/Passage";
import { useAnswer } from "../bridge/api";
import { Button, Chip, DetailHead, Facts, SEVERITIES, Section } from "../components";
import { Source } from "../detail/Evidence";
import { formatCount, formatDuration, plural } from "../format";
import { go, select } from "../state/view";
import { Cards } from "./Cards";
import { item } from "./item";
import { selectNode } from "./selection";
import { GAPS, nameOf, times } from "./words";

/** `runId` is null unless the drawing shows one run. */
export function EdgeDetail({ drawing, index, runId }: { drawing: Drawing; index: number; runId: string | null }) {
  const edge = item(drawing.edges, index);
  const [from, to] = [nameOf(drawing, edge.from), nameOf(drawing, edge.to)];
  const [number, setNumber] = useState<number | null>(null);
  const request = runId === null ? null : { run_id: runId, from, to, number };
  const { data } = useAnswer("graph.edge", request, { keep: true });
  const shown = data?.shown;
  const isInLoop = drawing.loops.some(({ nodes }) => nodes.includes(edge.from) && nodes.includes(edge.to));
  const word = isInLoop ? "Lap" : "Passage";
  const end = (node: number) => (
    <button type="button" onClick={() => selectNode(drawing, node)}>
      {nameOf(drawing, node)}
    </button>
  );
  const summary = [
    drawing.runs > 0 && (edge.taken ? `Taken ${times(edge.taken)}` : "Not taken"),
    drawing.runs > 1 && edge.taken > 0 && `in ${edge.runs} of ${plural(drawing.runs, "run")}`,
    shown && data.passages.length > 1 && `showing ${word.toLowerCase()} ${formatCount(shown.passage.number)}`,
    edge.gap && `the branch: ${GAPS[edge.gap]}`,
  ];
  const event = shown?.passage.event ?? null;
  const terms = data?.contract ?? [];
  return (
    <>
      <DetailHead
        icon={<MoveRight />}
        kind="Edge"
        title={
          <>
            {end(edge.from)} → {end(edge.to)}
          </>
        }
      >
        {summary.filter(Boolean).join(" · ")}
      </DetailHead>
      <Cards drawing={drawing} of={edge} />
      {shown && <State state={shown} receiver={to} />}
      {(edge.when || edge.max_laps || terms.length > 0) && (
        <Section title="Declared on this edge">
          <Facts facts={{ When: edge.when, Laps: edge.max_laps && `at most ${edge.max_laps}` }} />
          {terms.map((term) => (
            <Term key={`${term.is_required} ${term.field}`} term={term} />
          ))}
        </Section>
      )}
      {shown && data.passages.length > 1 && (
        <Section title={`${word}s`}>
          {data.passages.map((passage) => (
            <PassageRow
              key={passage.number}
              word={word}
              passage={passage}
              isShown={passage.number === shown.passage.number}
              onShow={setNumber}
            />
          ))}
        </Section>
      )}
      {runId && event !== null && (
        <Source runId={runId} events={[event]}>
          <Button small onClick={() => select({ event })}>
            Raw JSON
          </Button>
        </Source>
      )}
    </>
  );
}

function State({ state: { lines, problems, is_input, passage }, receiver }: { state: EdgeState; receiver: string }) {
  const { call, leaks } = passage;
  return (
    <Section title="State that crossed" aside={leaks > 0 && `${plural(leaks, "field")} leaked`}>
      <div className="stack">
        {lines.length === 0 && <p className="muted">The log has no state on this edge, and no input for {receiver}.</p>}
        {lines.length > 0 && (
          <div className="code graph-state">
            {lines.map(({ depth, key, value, is_leak }, line) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a line is known by its position
              <div key={line} data-leak={is_leak || undefined} style={{ paddingLeft: 10 + 12 * Math.min(depth, 8) }}>
                {is_leak && <Chip {...SEVERITIES.error}>leaked</Chip>}
                {key !== null && `${key}: `}
                <span
                  data-type={value?.startsWith('"') ? "text" : /^[-\dtfn]/.test(value ?? "") ? "number" : undefined}
                >
                  {value}
                </span>
              </div>
            ))}
          </div>
        )}
        {problems.map((problem) => (
          <p key={problem} className="text-error">
            {problem}
          </p>
        ))}
        {is_input && <p className="muted small">The edge logged no state, so this is the input of {receiver}.</p>}
        <div className="row">
          {call !== null && (
            <Button small onClick={() => go({ view: "timeline", selection: { call } })}>
              Show on the timeline
            </Button>
          )}
        </div>
      </div>
    </Section>
  );
}

function Term({ term: { field, is_required, is_present } }: { term: ContractTerm }) {
  const isKept = is_present === is_required;
  const words = is_required ? ["missing", "present"] : ["crossed", "kept out"];
  return (
    <div className="graph-term row">
      <span className="muted">{is_required ? "Required" : "Forbidden"}</span>
      <span className="mono clip">{field}</span>
      {is_present !== null && (
        <span className={`push row ${isKept ? "text-ok" : "text-error"}`}>
          {isKept ? <Check /> : <X />}
          {words[+isKept]}
        </span>
      )}
    </div>
  );
}

interface PassageProps {
  word: string;
  passage: Passage;
  isShown: boolean;
  onShow: (number: number) => void;
}

function PassageRow({ word, passage: { number, at_ms, leaks, is_invalid }, isShown, onShow }: PassageProps) {
  return (
    <button type="button" className="graph-row num" aria-pressed={isShown} onClick={() => onShow(number)}>
      {word} {formatCount(number)}
      {at_ms !== null && <span className="muted">at {formatDuration(at_ms)}</span>}
      {(leaks > 0 || is_invalid) && (
        <span className="push row text-error">
          <SEVERITIES.error.icon />
          {leaks ? "leaked" : "invalid"}
        </span>
      )}
    </button>
  );
}
