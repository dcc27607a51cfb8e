import {
  Ban,
  Bolt,
  Box,
  CircleCheck,
  CircleDashed,
  CircleX,
  Clock,
  Diamond,
  Dot,
  Info,
  Lock,
  type LucideIcon,
  MessageSquare,
  MoveRight,
  OctagonAlert,
  Play,
  ShieldCheck,
  Sparkle,
  SquareTerminal,
  TriangleAlert,
  UserRound,
  Waypoints,
} from "lucide-react";
import type { CallKind } from "../bindings/CallKind";
import type { CallStatus } from "../bindings/CallStatus";
import type { RunStatus } from "../bindings/RunStatus";
import type { Severity } from "../bindings/Severity";
import { sentenceCase } from "../format";
import { Chip, type Tone } from "./controls";

type Kind = CallKind | "artifact" | "validation" | "edge" | "run";

const KINDS: Record<Kind, LucideIcon> = {
  model: Sparkle,
  tool: SquareTerminal,
  node: Box,
  agent: Bolt,
  approval: UserRound,
  auth: Lock,
  user: MessageSquare,
  span: Waypoints,
  artifact: Diamond,
  validation: ShieldCheck,
  edge: MoveRight,
  run: Play,
};

/** The icon of a kind of call, or of the first word of an event's type. */
export function KindIcon({ kind }: { kind: Kind | (string & {}) }) {
  const Icon = Object.hasOwn(KINDS, kind) ? KINDS[kind as Kind] : Dot;
  return <Icon className={Icon === Dot ? "icon-neutral" : `icon-${kind}`} />;
}

interface Look {
  icon: LucideIcon;
  tone: Tone;
}

const STATUSES: Record<RunStatus | CallStatus, Look> = {
  succeeded: { icon: CircleCheck, tone: "ok" },
  failed: { icon: CircleX, tone: "error" },
  cancelled: { icon: Ban, tone: "neutral" },
  waiting: { icon: Clock, tone: "warning" },
  unfinished: { icon: CircleDashed, tone: "neutral" },
};

export const SEVERITIES: Record<Severity, Look> = {
  error: { icon: OctagonAlert, tone: "error" },
  warning: { icon: TriangleAlert, tone: "warning" },
  info: { icon: Info, tone: "neutral" },
};

function NamedIcon({ icon: Icon, tone, name }: Look & { name: string }) {
  return <Icon className={`icon-${tone}`} role="img" aria-label={name} />;
}

/** A run whose log states no outcome has only ended with an answer, so it is not shown as a success. */
const ANSWERED: Look = { icon: MessageSquare, tone: "neutral" };

interface StatusProps {
  status: RunStatus | CallStatus;
  inferred?: boolean;
}

export function Status({ status, inferred }: StatusProps) {
  if (inferred) {
    return (
      <Chip {...ANSWERED} title="It ended with an answer. The log does not say whether it succeeded.">
        Answered
      </Chip>
    );
  }
  return <Chip {...STATUSES[status]}>{sentenceCase(status)}</Chip>;
}

export function StatusIcon({ status, inferred }: StatusProps) {
  return inferred ? <NamedIcon {...ANSWERED} name="answered" /> : <NamedIcon {...STATUSES[status]} name={status} />;
}

export function SeverityIcon({ severity }: { severity: Severity }) {
  return <NamedIcon {...SEVERITIES[severity]} name={severity} />;
}
