import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { create } from "zustand";
import type { Remote } from "../bindings/Remote";
import type { TraceRow } from "../bindings/TraceRow";
import type { TraceSearch } from "../bindings/TraceSearch";
import { act, ask, refresh, useAnswer } from "../bridge/api";
import { Button, Dialog, Failure } from "../components";
import { formatCount, plural } from "../format";
import { notify } from "../state/notices";
import { go, viewState } from "../state/view";
import { AddStore } from "./AddStore";
import { KINDS } from "./kinds";
import { LIMIT, SearchForm } from "./SearchForm";
import { TraceTable } from "./TraceTable";
import { useStoreWork } from "./useStoreWork";

const TITLE = "Pull from a remote store";
const POLL_MS = 150;

const useChoice = create<{ name?: string }>(() => ({}));

export function RemoteDialog({ onClose }: { onClose: () => void }) {
  const { data: remotes, error } = useAnswer("remote.list", {});
  const { name } = useChoice();
  const [isAdding, setIsAdding] = useState(false);
  if (error) {
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <Failure error={error} />
      </Dialog>
    );
  }
  if (!remotes) return null;
  const remote = remotes.find((remote) => remote.name === name) ?? remotes[0];
  if (isAdding || !remote) {
    const choose = (name: string) => {
      useChoice.setState({ name });
      setIsAdding(false);
    };
    return <AddStore onAdded={choose} onClose={remote ? () => setIsAdding(false) : onClose} />;
  }
  return <Store remote={remote} remotes={remotes} onAdd={() => setIsAdding(true)} onClose={onClose} />;
}

interface StoreProps {
  remote: Remote;
  remotes: Remote[];
  onAdd: () => void;
  onClose: () => void;
}

function Store({ remote, remotes, onAdd, onClose }: StoreProps) {
  const [found, setFound] = useState<{ store: string; rows: TraceRow[] }>();
  const [chosen, setChosen] = useState<ReadonlySet<string>>(new Set());
  const work = useStoreWork();
  const isBusy = work.title !== undefined;
  const rows = found?.store === remote.name ? found.rows : undefined;
  const picked = rows?.filter((row) => chosen.has(row.trace_id)) ?? [];

  const search = (search: TraceSearch) =>
    work.run("Searching", async (signal) => {
      setFound(undefined);
      const rows = await ask("remote.search", { remote: remote.name, search }, signal);
      setFound({ store: remote.name, rows });
      setChosen(new Set(rows.length === 1 ? rows.map((row) => row.trace_id) : []));
    });

  const pull = () =>
    work.run("Pulling", async (signal) => {
      const traces = picked.map((row) => ({ trace_id: row.trace_id, near: row.started_at }));
      const pulled = await ask("remote.pull", { remote: remote.name, traces }, signal);
      await refresh();
      const count = plural(pulled.traces, "trace");
      const kept = pulled.traces ? `${count} had come whole, and the library keeps them.` : "Nothing was stored.";
      if (pulled.error) return work.setError(`${pulled.error.replace(/\.?$/, ".")} ${kept}`);
      if (pulled.was_cancelled) return notify(`Cancelled. ${kept}`);
      notify(pulled.events ? `Pulled ${count}.` : `Pulled ${count}, with nothing new.`);
      const { view } = viewState();
      const shown = {
        filter: "",
        view: view === "answer" ? "conversation" : view,
        params: { graphFile: null },
      } as const;
      if (pulled.run_id) go({ run: pulled.run_id, ...shown });
      onClose();
    });

  const actions = work.title ? (
    <Progress title={work.title} onCancel={work.cancel} />
  ) : (
    <>
      <span className="remote-status muted" role="status">
        {rows && summary(rows.length)}
      </span>
      <Button variant="primary" disabled={picked.length === 0} onClick={pull}>
        {picked.length ? `Pull ${plural(picked.length, "trace")}` : "Pull"}
      </Button>
    </>
  );
  return (
    <Dialog title={TITLE} width={820} onClose={onClose} actions={actions}>
      <div className="stack remote-body">
        <fieldset className="row remote-stores" disabled={isBusy}>
          <select
            className="field"
            aria-label="Store"
            value={remote.name}
            onChange={(event) => {
              work.setError(undefined);
              useChoice.setState({ name: event.target.value });
            }}
          >
            {remotes.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <span className="muted clip">
            {[KINDS[remote.kind].label, remote.url, remote.table, remote.project].filter(Boolean).join(" · ")}
          </span>
          <Button className="push" variant="quiet" icon={Plus} onClick={onAdd}>
            Add a store
          </Button>
          <Button
            variant="quiet"
            icon={Trash2}
            label={`Remove ${remote.name}. Its runs stay.`}
            onClick={() => act("remote.remove", { name: remote.name })}
          />
        </fieldset>
        <SearchForm kind={remote.kind} isBusy={isBusy} onSearch={search} />
        {work.error && (
          <p role="alert" className="remote-error">
            {work.error}
          </p>
        )}
        {rows && rows.length > 0 && <TraceTable rows={rows} chosen={chosen} onChoose={setChosen} />}
      </div>
    </Dialog>
  );
}

function summary(count: number) {
  if (count === 0) return "No trace matches. An earlier “Since” looks further back.";
  if (count >= LIMIT) return `The newest ${formatCount(count)} traces that match. Narrow the search to see others.`;
  return count === 1 ? "1 trace matches." : `${formatCount(count)} traces match.`;
}

function Progress({ title, onCancel }: { title: string; onCancel: () => void }) {
  const { data, isFetchedAfterMount } = useAnswer("remote.progress", {}, { everyMs: POLL_MS });
  // Until then, the answer is that of the work before.
  const { done = 0, total = 0, retries_in_s = null } = (isFetchedAfterMount && data) || {};
  const counted = total ? `${title}: ${formatCount(done)} of ${plural(total, "trace")}` : `${title}…`;
  return (
    <>
      <span className="remote-status row num">
        <progress aria-label={title} value={done || undefined} max={total || 1} />
        {retries_in_s === null ? counted : `The store is busy. Trying again in ${retries_in_s} s.`}
      </span>
      <Button onClick={onCancel}>Cancel</Button>
    </>
  );
}
