import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  Clock,
  EqualNot,
  type LucideIcon,
  OctagonAlert,
  TimerOff,
} from "lucide-react";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import type { ApprovalRow } from "../bindings/ApprovalRow";
import type { ArtifactStanding } from "../bindings/ArtifactStanding";
import type { Verdict } from "../bindings/Verdict";
import { Chip, type Tone } from "../components";
import { sentenceCase } from "../format";

export const VERDICTS: Record<Verdict, { icon: LucideIcon; tone: Tone }> = {
  bypassed: { icon: OctagonAlert, tone: "error" },
  mismatch: { icon: EqualNot, tone: "error" },
  pending: { icon: Clock, tone: "warning" },
  matched: { icon: CircleCheck, tone: "ok" },
  denied: { icon: Ban, tone: "neutral" },
  expired: { icon: TimerOff, tone: "neutral" },
  unused: { icon: CircleDashed, tone: "neutral" },
  unrecorded: { icon: CircleHelp, tone: "neutral" },
};

export const verdictWord = (card: ApprovalCard) => sentenceCase(card.word);

export const standingOf = (row: ApprovalRow): ArtifactStanding =>
  row.decision ?? (row.verdict === "unrecorded" ? "unrecorded" : "pending");

/** A wait that is still open goes on after the log's last line. */
export function waitOf(row: Pick<ApprovalRow, "is_waiting" | "requested_at" | "wait_ms">) {
  const since = row.is_waiting && row.requested_at ? Date.now() - Date.parse(row.requested_at) : 0;
  return row.wait_ms === null ? null : Math.max(row.wait_ms, since);
}

export const VerdictChip = ({ card }: { card: ApprovalCard }) => (
  <Chip {...VERDICTS[card.row.verdict]}>{verdictWord(card)}</Chip>
);

/** A call that a refusal stopped, or that still waits, has not used the approval. */
export function withoutStoppedCall(card: ApprovalCard): ApprovalCard {
  const isStopped = card.row.decision !== "approved" && ["cancelled", "unfinished"].includes(card.used?.status ?? "");
  return isStopped && !card.used?.took_effect ? { ...card, used: null } : card;
}
