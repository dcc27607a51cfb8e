import type { LucideIcon } from "lucide-react";
import { Button, EmptyState } from "../components";
import { go, useView } from "../state/view";

export function NoRuns({ icon }: { icon: LucideIcon }) {
  const filter = useView((state) => state.filter);
  if (!filter) {
    return (
      <EmptyState icon={icon} title="There are no runs yet">
        Drop a log or a folder of logs on this window.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={icon}
      title="No run matches"
      actions={<Button onClick={() => go({ filter: "" })}>Clear the search</Button>}
    >
      This view shows the runs that <code>{filter}</code> selects.
    </EmptyState>
  );
}
