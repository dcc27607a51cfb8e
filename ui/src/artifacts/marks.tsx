import {
  Ban,
  CircleCheck,
  CircleHelp,
  CircleX,
  Clock,
  FilePen,
  FileQuestion,
  FileWarning,
  type LucideIcon,
  OctagonAlert,
  ShieldCheck,
  ShieldX,
  TimerOff,
} from "lucide-react";
import type { ArtifactStanding } from "../bindings/ArtifactStanding";
import type { ArtifactState } from "../bindings/ArtifactState";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { Chip, type Tone } from "../components";
import { sentenceCase, shortRef } from "../format";
import { copy } from "../state/notices";

export const STATES: Record<ArtifactState, { icon: LucideIcon; tone: Tone; title: string }> = {
  verified: { icon: CircleCheck, tone: "neutral", title: "Bytes with this hash were found." },
  corrupt: { icon: FileWarning, tone: "error", title: "The bytes were found, and do not decode." },
  unverified: {
    icon: CircleHelp,
    tone: "warning",
    title: "The log has only its path, or the start of its hash, so this is no proof.",
  },
  changed: { icon: FilePen, tone: "error", title: "The file at its path holds other bytes." },
  missing: { icon: FileQuestion, tone: "warning", title: "No file with this hash was found." },
};

export const STANDINGS: Record<ArtifactStanding, { icon?: LucideIcon; tone: Tone; word: string }> = {
  approved: { icon: CircleCheck, tone: "ok", word: "Approved" },
  unapproved: { icon: OctagonAlert, tone: "error", word: "Not approved" },
  pending: { icon: Clock, tone: "warning", word: "Pending" },
  denied: { icon: Ban, tone: "neutral", word: "Denied" },
  expired: { icon: TimerOff, tone: "neutral", word: "Expired" },
  attempted: { icon: Ban, tone: "warning", word: "Not approved" },
  revoked: { icon: Ban, tone: "warning", word: "Denied later" },
  unrecorded: { icon: CircleHelp, tone: "neutral", word: "Unrecorded" },
  draft: { tone: "neutral", word: "Draft" },
};

export const StateChip = ({ state }: { state: ArtifactState }) => <Chip {...STATES[state]}>{sentenceCase(state)}</Chip>;

export function StandingChip({ standing }: { standing: ArtifactStanding }) {
  const { word, ...look } = STANDINGS[standing];
  return <Chip {...look}>{word}</Chip>;
}

export function ValidationChip({ artifact: { row, misstated_size } }: { artifact: ShownArtifact }) {
  const failure = row.validation === "failed" ? "Failed a check" : misstated_size && "Size differs";
  if (failure) {
    return (
      <Chip tone="error" icon={row.validation === "failed" ? ShieldX : CircleX}>
        {failure}
      </Chip>
    );
  }
  return row.validation === "passed" && <Chip icon={ShieldCheck}>Validated</Chip>;
}

export function Hash({ reference, tone }: { reference: string; tone?: Tone }) {
  return (
    <button
      type="button"
      className={`artifact-hash mono clip ${tone === "error" ? "text-error" : "soft"}`}
      title={`Copy ${reference}`}
      onClick={() => copy(reference)}
    >
      {shortRef(reference)}
    </button>
  );
}

export const digits = ({ row }: ShownArtifact) => shortRef(row.artifact_ref).replace("sha256:", "");

/** The shortest name that tells it from its other versions. */
export const versionName = (artifact: ShownArtifact) =>
  artifact.version ? `v${artifact.version}` : (artifact.name ?? digits(artifact));

export const fullName = (artifact: ShownArtifact) =>
  `${artifact.name ?? digits(artifact)}${artifact.version ? `, v${artifact.version}` : ""}`;

export const formatSize = (size: [number | null, number | null] | null) =>
  size && `${size[0] ?? "?"} × ${size[1] ?? "?"}`;
