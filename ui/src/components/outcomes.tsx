import { Check, CircleHelp, X } from "lucide-react";
import type { ReactNode } from "react";
import type { CheckKind } from "../bindings/CheckKind";
import type { CheckResult } from "../bindings/CheckResult";
import { formatCount } from "../format";

export const CHECK_NAMES: Record<CheckKind, string> = { test: "tests", build: "build", lint: "lint" };

const RESULTS = {
  passed: { icon: Check, tone: "text-ok" },
  failed: { icon: X, tone: "text-error" },
  unknown: { icon: CircleHelp, tone: "muted" },
};

/** Words about a check, in the colour of its result and behind its sign. */
export function Verdict({ result, children }: { result: CheckResult; children: ReactNode }) {
  const { icon: Icon, tone } = RESULTS[result];
  return (
    <span className={`verdict-mark ${tone}`} data-result={result}>
      <Icon role="img" aria-label={result} />
      <span className="clip">{children}</span>
    </span>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="line-counts num">
      {added > 0 && <span className="text-ok">+{formatCount(added)}</span>}{" "}
      {removed > 0 && <span className="text-error">−{formatCount(removed)}</span>}
    </span>
  );
}

export const times = (count: number) => (count === 2 ? "twice" : `${formatCount(count)} times`);
