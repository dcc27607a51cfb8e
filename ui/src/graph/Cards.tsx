import { Wrench } from "lucide-react";
import type { Defect } from "../bindings/Defect";
import type { Drawing } from "../bindings/Drawing";
import { DetailHead, SEVERITIES, Section, SeverityIcon } from "../components";
import { plural, sentenceCase } from "../format";
import { item } from "./item";
import { placeOf, type Target } from "./selection";

/** The findings and the defects of a node or an edge. */
export function Cards({ drawing, of }: { drawing: Drawing; of: { findings: number[]; defects: number[] } }) {
  return (
    <>
      {of.findings.map((index) => {
        const { finding, severity, certainty, message } = item(drawing.findings, index);
        return (
          <div key={index} className="graph-note" data-tone={SEVERITIES[severity].tone}>
            <div className="row">
              <SeverityIcon severity={severity} />
              <b>{sentenceCase(finding)}</b>
              <span className="push small">{`${severity} · ${certainty}`}</span>
            </div>
            <p>{message}</p>
          </div>
        );
      })}
      {of.defects.map((index) => (
        <DefectCard key={index} defect={item(drawing.defects, index)} />
      ))}
    </>
  );
}

function DefectCard({ defect, onShow }: { defect: Defect; onShow?: () => void }) {
  return (
    <div className="graph-note" data-tone="neutral">
      <div className="row">
        <Wrench />
        <b>{sentenceCase(defect.defect)}</b>
        <span className="push small">{defect.certainty}</span>
      </div>
      {onShow && (
        <button type="button" className="link mono clip" onClick={onShow}>
          {defect.node ?? defect.edge?.replace("->", " → ") ?? defect.nodes?.join(", ")}
        </button>
      )}
      <p>{defect.risk}</p>
      <p>
        <b>Fix</b> {defect.fix}
      </p>
    </div>
  );
}

interface AuditProps {
  drawing: Drawing;
  onPick: (target: Target) => void;
  onClose: () => void;
}

export function AuditPanel({ drawing, onPick, onClose }: AuditProps) {
  const title = drawing.defects.length ? plural(drawing.defects.length, "defect") : "No defects";
  return (
    <>
      <DetailHead icon={<Wrench />} kind="Audit" title={title} onClose={onClose}>
        What the graph leaves open before any run.
      </DetailHead>
      {drawing.defects.map((defect, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a defect has no other identity
        <DefectCard key={index} defect={defect} onShow={() => onPick(placeOf(drawing, index))} />
      ))}
      {drawing.notes.length > 0 && (
        <Section title="Not checked">
          <div className="stack soft">
            {drawing.notes.map((note) => (
              <p key={note}>{note}</p>
            ))}
          </div>
        </Section>
      )}
    </>
  );
}
