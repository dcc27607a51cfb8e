import { CircleCheck, CircleDashed, CircleX } from "lucide-react";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { useTimes } from "../bridge/library";
import { DetailHead, Facts, KindIcon, Section } from "../components";
import { FindingCards } from "../findings";
import { formatBytes, shortRef } from "../format";
import { go, select } from "../state/view";
import { Lookup, QUESTION } from "./Lookup";
import { digits, formatSize, fullName, Hash, STATES, StandingChip, StateChip, ValidationChip } from "./marks";
import { LocateFolder, Thumbnail } from "./Preview";
import { useArtifact } from "./shown";

interface Named {
  runId: string;
  artifactRef: string;
}

/** A small picture of an artifact, at most `size` pixels each way. */
export function ArtifactThumbnail({ runId, artifactRef, size }: Named & { size: number }) {
  const artifact = useArtifact(runId, artifactRef);
  return artifact ? <Thumbnail artifact={artifact} size={size} /> : null;
}

/** An artifact in the detail panel, under a heading: its picture, name, hash, state and validations. */
export function ArtifactSummary({ runId, artifactRef }: Named) {
  const artifact = useArtifact(runId, artifactRef);
  if (!artifact) return <span className="mono soft">{shortRef(artifactRef)}</span>;
  return (
    <button
      type="button"
      className="artifact-brief row"
      title="Show in Artifacts"
      onClick={() => go({ view: "artifacts", selection: { artifact: artifact.row.artifact_ref } })}
    >
      <Thumbnail artifact={artifact} size={84} />
      <span className="stack">
        <b className="clip">{fullName(artifact)}</b>
        <span className="mono soft clip">{shortRef(artifactRef)}</span>
        <Marks artifact={artifact} />
      </span>
    </button>
  );
}

export function Marks({ artifact }: { artifact: ShownArtifact }) {
  return (
    <span className="artifact-marks">
      {artifact.standing !== "draft" && <StandingChip standing={artifact.standing} />}
      <StateChip state={artifact.row.state} />
      <ValidationChip artifact={artifact} />
    </span>
  );
}

export function ArtifactDetail({ artifact }: { artifact: ShownArtifact }) {
  const { row, found, call, validations, misstated_size } = artifact;
  const times = useTimes();
  const source = useArtifact(row.run_id, row.derived_from);
  return (
    <>
      <DetailHead
        icon={<KindIcon kind="artifact" />}
        kind="Artifact"
        id={digits(artifact)}
        title={fullName(artifact)}
        badge={<StateChip state={row.state} />}
      >
        {found.problem ?? STATES[row.state].title}
      </DetailHead>
      <FindingCards runId={row.run_id} selection={{ artifact: row.artifact_ref }} />
      <Section title="File" aside={!found.hash && <LocateFolder runId={row.run_id} />}>
        <Facts
          facts={{
            Approval: <StandingChip standing={artifact.standing} />,
            Hash: <Hash reference={row.artifact_ref} />,
            Path: row.path && <span className="mono">{row.path}</span>,
            Type: found.media_type,
            Bytes: found.size_bytes !== null && formatBytes(found.size_bytes),
            "Real size": formatSize(found.dimensions),
            "Logged size": misstated_size ? (
              <span className="text-error">{formatSize(misstated_size)}, which differs</span>
            ) : (
              !found.dimensions && row.width !== null && formatSize([row.width, row.height])
            ),
            Made: row.created_at && times.dateTime(row.created_at),
            "Made by": call !== null && (
              <button type="button" className="link" onClick={() => go({ view: "timeline", selection: { call } })}>
                {artifact.made_by}
              </button>
            ),
            "That call": row.error_class && <span className="text-error">failed: {row.error_class}</span>,
            "Derived from": source ? (
              <button type="button" className="link" onClick={() => select({ artifact: source.row.artifact_ref })}>
                {fullName(source)}
              </button>
            ) : (
              row.derived_from && <Hash reference={row.derived_from} />
            ),
          }}
        />
      </Section>
      <Section title="Validations">
        {validations.length === 0 && <p className="muted">None was logged.</p>}
        {validations.map(({ rule, passed, failed, event }) => (
          <button key={event} type="button" className="artifact-validation row" onClick={() => select({ event })}>
            {passed ? (
              <CircleCheck className="icon-ok" />
            ) : failed ? (
              <CircleX className="icon-error" />
            ) : (
              <CircleDashed className="muted" />
            )}
            <span className="clip">{rule ?? "Unnamed rule"}</span>
            <span className={`push ${failed ? "text-error" : "muted"}`}>
              {passed ? "passed" : failed ? "failed" : "no result"}
            </span>
          </button>
        ))}
      </Section>
      <Section title={QUESTION}>
        <Lookup />
      </Section>
    </>
  );
}
