import { Ban, CircleCheck, CircleDashed, Clock, EqualNot, type LucideIcon, OctagonAlert, TimerOff } from "lucide-react";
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
};

export const VerdictChip = ({ verdict }: { verdict: Verdict }) => (
  <Chip {...VERDICTS[verdict]}>{sentenceCase(verdict)}</Chip>
);
