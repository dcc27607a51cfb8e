import { FlaskConical, ListChecks, RotateCcw, X } from "lucide-react";
import type { RunFindings } from "../bindings/RunFindings";
import { act, useAnswer } from "../bridge/api";
import { Button, Chip, Menu, type MenuEntry, SEVERITIES } from "../components";
import { formatCount, plural, sentenceCase } from "../format";
import { useCommands } from "../state/commands";
import { notifyError } from "../state/notices";
import { saveAsTest } from "./saveAsTest";
import { stepToEvidence, stepToFinding } from "./steps";

/** With more kinds than this, the rest are in the menu. */
const MOST_CHIPS = 3;

function actions(run_id: string, found?: RunFindings): MenuEntry[] {
  const restore = (finding: string) => ({
    label: `Restore “${sentenceCase(finding)}”`,
    icon: RotateCcw,
    run: () => act("checks.dismiss", { run_id, finding, dismissed: false }),
  });
  async function loadRules() {
    const warnings = await act("checks.load_rules", {});
    for (const warning of warnings ?? []) notifyError(warning);
  }
  const unload = { label: "Unload the rules", icon: X, run: () => act("checks.unload_rules", {}) };
  return [
    ...(found?.dismissed.map(restore) ?? []),
    { label: "Load rules…", icon: ListChecks, hint: found?.rules?.file, run: loadRules },
    ...(found?.rules ? [unload] : []),
    { label: "Save as test…", icon: FlaskConical, run: () => saveAsTest(run_id) },
  ];
}

/** The findings of a run, in its header. It is shown in every view of a run, and holds the keys `e`, `E` and `v`. */
export function FindingChips({ runId }: { runId: string }) {
  const found = useAnswer("checks.findings", { run_id: runId }).data;
  const groups = found?.groups ?? [];
  const entries = actions(runId, found);
  useCommands([
    { title: "Next finding", keys: ["e"], group: "Findings", run: () => stepToFinding(runId, null) },
    { title: "Previous finding", keys: ["E"], group: "Findings", run: () => stepToFinding(runId, null, true) },
    { title: "Next evidence of the finding", keys: ["v"], group: "Findings", run: () => stepToEvidence(runId) },
    ...entries.map(({ label, run }) => ({ title: label, group: "Findings", run })),
  ]);

  const hidden = groups.slice(MOST_CHIPS).map((group) => ({
    label: group.title,
    icon: SEVERITIES[group.severity].icon,
    hint: plural(group.count, group.severity === "info" ? "note" : group.severity),
    run: () => stepToFinding(runId, group.title),
  }));
  const rules = found?.rules;
  return (
    <div className="findings-chips row">
      {groups.slice(0, MOST_CHIPS).map((group) => (
        <Chip
          key={group.title}
          {...SEVERITIES[group.severity]}
          title={`${group.title}: show the evidence`}
          onClick={() => stepToFinding(runId, group.title)}
        >
          <span className="clip">{group.title}</span>
          {group.count > 1 && <span className="num">×{formatCount(group.count)}</span>}
        </Chip>
      ))}
      {rules && (
        <Chip
          tone={rules.passed === rules.applied && rules.applied > 0 ? "ok" : "neutral"}
          icon={ListChecks}
          title={rules.file}
        >
          {rules.applied ? `${rules.passed} of ${plural(rules.applied, "rule")} passed` : "No rule applies"}
        </Chip>
      )}
      <Menu
        entries={[
          ...hidden,
          ...entries.map((entry, index) => ({ ...entry, startsGroup: index === 0 && hidden.length > 0 })),
        ]}
      >
        {hidden.length > 0 ? (
          <Button small label={`${hidden.length} more findings, rules and tests`}>{`${hidden.length} more`}</Button>
        ) : (
          <Button small variant="quiet" icon={ListChecks} label="Findings, rules and tests" />
        )}
      </Menu>
    </div>
  );
}
