import { useAnswer } from "../bridge/api";
import "./runs.css";
import { ArrowDownUp, ArrowLeft, FileText, FolderOpen, ListFilter } from "lucide-react";
import { useMemo } from "react";
import type { RunListRow } from "../bindings/RunListRow";
import type { RunOrder } from "../bindings/RunOrder";
import { useTimes } from "../bridge/library";
import { useLibrary } from "../bridge/watch";
import {
  Button,
  EmptyState,
  Failure,
  Menu,
  SEVERITIES,
  SeverityIcon,
  StatusIcon,
  usePage,
  VirtualList,
} from "../components";
import { formatCost, formatCount, formatDuration, plural } from "../format";
import { openFiles, openFolder, showExamples } from "../frame/opening";
import { Progress } from "../frame/Progress";
import { useFrameCommands } from "../state/commands";
import { notifyError } from "../state/notices";
import { useParam, useView } from "../state/view";
import { openRun, runAt, search } from "./list";

const DAY_MS = 86_400_000;

const ORDERS: Record<RunOrder, string> = {
  newest: "Newest",
  oldest: "Oldest",
  cost: "Costliest",
  duration: "Longest",
  findings: "Findings",
  name: "Name",
};

const QUICK_FILTERS = {
  "All runs": "",
  Failed: "status:failed",
  Waiting: "status:waiting",
  Succeeded: "status:succeeded",
  "With errors found": "findings.severity:error",
  "With a failed tool": "failed_tool_calls>0",
  "With unpriced calls": "unpriced_calls>0",
};

export function RunList() {
  const run = useView((state) => state.run);
  const filter = useView((state) => state.filter);
  const showsExamples = useLibrary((library) => library.status?.shows_examples);
  const [order, setOrder] = useParam<RunOrder>("runOrder", "newest");
  const times = useTimes();
  const scope = { filter, order };
  const { page, onFirstRow } = usePage();
  const { data, error } = useAnswer("library.runs", { scope, page }, { keep: true });
  const onPage = data?.rows.findIndex((row) => row.run_id === run) ?? -1;
  const { data: located } = useAnswer("library.row_of_run", run === null ? null : { scope, run_id: run }, {
    keep: true,
  });
  const active = data && onPage >= 0 ? data.start + onPage : located;

  const headings = useMemo(() => {
    const names = { [times.date(Date.now())]: "Today", [times.date(Date.now() - DAY_MS)]: "Yesterday" };
    return new Map(
      data?.days.map(([row, at]) => [row, at === null ? "No date" : (names[times.date(at)] ?? times.date(at))]),
    );
  }, [data?.days, times]);

  function open(row: number) {
    if (!data || row < 0 || row >= data.total) return;
    const known = data.rows[row - data.start];
    if (known) openRun(known.run_id);
    else runAt(scope, row).then((id) => id !== undefined && openRun(id), notifyError);
  }
  useFrameCommands([
    { title: "Previous run", keys: ["["], group: "Runs", run: () => open((active ?? 1) - 1) },
    { title: "Next run", keys: ["]"], group: "Runs", run: () => open((active ?? -1) + 1) },
  ]);

  const orders = Object.entries(ORDERS).map(([id, label]) => ({
    label,
    checked: id === order,
    run: () => setOrder(id as RunOrder),
  }));
  const filters = Object.entries(QUICK_FILTERS).map(([label, quick]) => ({
    label,
    checked: quick === filter,
    run: () => search(quick),
  }));
  return (
    <>
      <div className="runs-head row">
        <b>{showsExamples ? "Examples" : "Runs"}</b>
        <span className="muted num" id="run-count">
          {data && formatCount(data.total)}
        </span>
        <span className="runs-menus push">
          <Menu entries={orders}>
            <Button variant="quiet" small aria-label={`Sort the runs: ${ORDERS[order]}`}>
              <span className="runs-order">{ORDERS[order]}</span>
              <ArrowDownUp />
            </Button>
          </Menu>
          <Menu entries={filters}>
            <Button variant="quiet" icon={ListFilter} label="Filter the runs" />
          </Menu>
        </span>
      </div>
      {filter && data && data.total > 0 && (
        <p className="runs-note small muted">
          {data.holds_matches ? "These hold a match." : "These match the search."}
        </p>
      )}
      {error && error.code !== "cancelled" ? (
        <Failure error={error} />
      ) : data?.total === 0 ? (
        <EmptyState
          title={filter ? "No run matches" : "No runs yet"}
          actions={filter && <Button onClick={() => search("")}>Clear the search</Button>}
        />
      ) : (
        <VirtualList
          key={order}
          label="Runs"
          count={data?.total ?? 0}
          rowHeight={49}
          active={active}
          onActivate={open}
          onFirstRow={onFirstRow}
          headings={headings}
        >
          {(index) => {
            const row = data?.rows[index - data.start];
            return row && <RunRow row={row} when={(headings.size ? times.minute : times.day)(row.started_at)} />;
          }}
        </VirtualList>
      )}
      <Progress />
      {showsExamples && (
        <Button variant="quiet" icon={ArrowLeft} className="runs-action" onClick={() => showExamples(false)}>
          Back to my library
        </Button>
      )}
      <Menu
        entries={[
          { label: "Open files…", icon: FileText, run: openFiles },
          { label: "Open a folder…", icon: FolderOpen, run: openFolder },
        ]}
      >
        <Button variant="quiet" icon={FolderOpen} className="runs-action">
          Open file or folder
        </Button>
      </Menu>
    </>
  );
}

function RunRow({ row, when }: { row: RunListRow; when: string }) {
  return (
    <div className="run" data-run={row.run_id} title={`${row.name}\n${row.run_id}`}>
      <div className="row">
        <StatusIcon status={row.status} inferred={row.status_inferred} />
        <span className="run-label">
          <span className="run-name clip">{row.name}</span>
          {row.status !== "succeeded" && (
            <span className="small muted" aria-hidden>
              {row.status}
            </span>
          )}
        </span>
        {row.gravest && (
          <span
            className={`run-findings push small num text-${SEVERITIES[row.gravest].tone}`}
            title={plural(row.findings, "finding")}
          >
            <SeverityIcon severity={row.gravest} />
            {formatCount(row.findings)}
          </span>
        )}
      </div>
      <div className="run-facts small muted num">
        <span>{when}</span>
        <span>{formatDuration(row.duration_ms)}</span>
        <span className="push">{formatCost(row.cost_usd, row.unpriced_calls)}</span>
      </div>
    </div>
  );
}
