import type { ReactNode } from "react";
import { waitOf } from "../approvals/verdicts";
import type { ApprovalRow } from "../bindings/ApprovalRow";
import type { ArtifactRow } from "../bindings/ArtifactRow";
import type { Question } from "../bindings/Question";
import type { RunRow } from "../bindings/RunRow";
import { filterTerm, openCall } from "../bridge/library";
import { Status } from "../components";
import { formatCost, formatCount, formatDuration, type localTimes, shortRef } from "../format";
import { search } from "../runs/list";
import { go } from "../state/view";

interface Column<Row> {
  title: string;
  numeric?: boolean;
  cell: (row: Row, times: typeof localTimes) => ReactNode;
}

/** How the rows of a question are drawn. The first column leads to the evidence. */
export interface Presentation<Row> {
  title: string;
  /** What it means when there are no rows. */
  none: string;
  columns: Column<Row>[];
  open: (row: Row) => void;
}

interface FailureGroup {
  name: string | null;
  error_class: string | null;
  count: number;
  duration_ms: number | null;
}

const approvals: Omit<Presentation<ApprovalRow>, "title" | "none"> = {
  columns: [
    { title: "Run", cell: (row) => row.run_id },
    { title: "Action", cell: (row) => row.action },
    { title: "Role", cell: (row) => row.role },
    {
      title: "Verdict",
      cell: (row) => (row.verdict === "pending" && !row.is_waiting ? "never answered" : row.verdict),
    },
    { title: "Requested", cell: (row, times) => times.dateTime(row.requested_at) },
    { title: "Waited", numeric: true, cell: (row) => formatDuration(waitOf(row)) },
  ],
  open: (row) => openCall(row.run_id, row.call_id, "approvals", "approval", row.attempt),
};

const failures: Presentation<FailureGroup> = {
  title: "Failures by tool and class",
  none: "No tool call has failed.",
  columns: [
    { title: "Tool", cell: (row) => row.name ?? "(no name)" },
    { title: "Error class", cell: (row) => <code>{row.error_class ?? "–"}</code> },
    { title: "Failures", numeric: true, cell: (row) => formatCount(row.count) },
    { title: "Time spent", numeric: true, cell: (row) => formatDuration(row.duration_ms) },
  ],
  async open(row) {
    const terms = (["name", "error_class"] as const).map((key) =>
      row[key] === null ? `-has:${key}` : filterTerm(key, row[key]),
    );
    search(["kind:tool status:failed", ...(await Promise.all(terms))].join(" "));
  },
};

const artifacts: Presentation<ArtifactRow> = {
  title: "Artifacts before a timeout",
  none: "No call made an artifact and then timed out.",
  columns: [
    { title: "Run", cell: (row) => row.run_id },
    { title: "Artifact", cell: (row) => row.path ?? <code>{shortRef(row.artifact_ref)}</code> },
    { title: "State", cell: (row) => row.state },
    { title: "Error class", cell: (row) => <code>{row.error_class}</code> },
    { title: "Created", cell: (row, times) => times.dateTime(row.created_at) },
  ],
  open: (row) => go({ run: row.run_id, view: "artifacts", selection: { artifact: row.artifact_ref } }),
};

const expensive: Presentation<RunRow> = {
  title: "Most expensive runs",
  none: "No run has a cost.",
  columns: [
    { title: "Run", cell: (row) => row.run_id },
    { title: "Name", cell: (row) => row.name },
    { title: "Status", cell: (row) => <Status status={row.status} /> },
    { title: "Started", cell: (row, times) => times.dateTime(row.started_at) },
    { title: "Time", numeric: true, cell: (row) => formatDuration(row.duration_ms) },
    { title: "Cost", numeric: true, cell: (row) => formatCost(row.cost_usd, row.unpriced_calls) },
  ],
  open: (row) => openCall(row.run_id, null),
};

export const QUESTIONS: Record<Question, Presentation<never>> = {
  pending_approvals: { ...approvals, title: "Pending approvals", none: "Nobody is being waited for." },
  failures,
  artifacts_before_timeout: artifacts,
  longest_waits: { ...approvals, title: "Longest waits", none: "No run has waited for an approval." },
  most_expensive: expensive,
};
