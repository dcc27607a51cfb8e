import { GitCompareArrows } from "lucide-react";
import { useRunFilter } from "../bridge/library";
import { EmptyState, Segmented, Toolbar } from "../components";
import { useCommands } from "../state/commands";
import { useParam, useView } from "../state/view";
import { Compare } from "./Compare";
import { AllNotes } from "./notes";
import { Patterns } from "./Patterns";
import { Queue } from "./Queue";

export { NoteEditor } from "./notes";

const TABS = [
  { value: "queue", label: "Queue" },
  { value: "patterns", label: "Patterns" },
  { value: "compare", label: "Compare" },
  { value: "notes", label: "Notes" },
] as const;

export function ReviewView({ runId }: { runId: string | null }) {
  const filter = useRunFilter();
  const search = useView((state) => state.filter);
  const [tab, setTab] = useParam<(typeof TABS)[number]["value"]>("reviewTab", "queue");
  useCommands(TABS.map(({ value, label }) => ({ title: `Review: ${label}`, run: () => setTab(value) })));
  return (
    <div className="review">
      <Toolbar>
        <Segmented label="Part of the review" value={tab} options={TABS} onChange={setTab} />
      </Toolbar>
      {tab === "queue" && filter !== undefined && <Queue runId={runId} filter={filter} />}
      {tab === "patterns" && filter !== undefined && <Patterns filter={filter} />}
      {tab === "notes" && <AllNotes key={search} filter={search} />}
      {tab === "compare" &&
        (runId === null ? (
          <EmptyState icon={GitCompareArrows} title="Choose a run at the left">
            It is set beside a similar run, or any that you pick.
          </EmptyState>
        ) : (
          <Compare key={runId} runId={runId} />
        ))}
    </div>
  );
}
