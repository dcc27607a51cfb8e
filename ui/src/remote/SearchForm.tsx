import { Search } from "lucide-react";
import type { FormEvent } from "react";
import { create } from "zustand";
import type { RemoteKind } from "../bindings/RemoteKind";
import type { TraceSearch } from "../bindings/TraceSearch";
import { Button, Switch } from "../components";
import { Field } from "./Field";
import { type Condition, KINDS } from "./kinds";

/** The table draws every row, so a search is bounded. */
export const LIMIT = 200;

const LABELS: Record<Condition, [string, string?]> = {
  name: ["Span name"],
  service: ["Service"],
  session: ["Session"],
  text: ["Text"],
  longer_than: ["Longer than", "such as 30s"],
};

type Draft = Partial<Record<Condition | "since" | "until" | "trace", string>> & { failed: boolean };

/** It outlasts the dialog, so that a search can be refined after a look at its first trace. */
const useDraft = create<Draft>(() => ({ since: "24h", failed: false }));

interface SearchFormProps {
  kind: RemoteKind;
  isBusy: boolean;
  onSearch: (search: TraceSearch) => void;
}

export function SearchForm({ kind, isBusy, onSearch }: SearchFormProps) {
  const draft = useDraft();
  const { conditions } = KINDS[kind];
  const traces = draft.trace?.split(/[\s,]+/).filter(Boolean) ?? [];
  const bind = (name: Exclude<keyof Draft, "failed">) => ({
    name,
    value: draft[name],
    onChange: (value: string) => useDraft.setState({ [name]: value }),
  });

  function submit(event: FormEvent) {
    event.preventDefault();
    const given = (["since", "until", ...conditions] as const).map((name) => [name, draft[name]?.trim() || undefined]);
    if (!isBusy)
      onSearch(traces.length ? { traces } : { ...Object.fromEntries(given), failed: draft.failed, limit: LIMIT });
  }

  return (
    <form className="stack remote-body" aria-label="Search the store" onSubmit={submit}>
      <fieldset className="remote-conditions" disabled={traces.length > 0}>
        <Field label="Since" hint="24h, or a time" autoFocus {...bind("since")} />
        <Field label="Until" hint="now" {...bind("until")} />
        {conditions.map((name) => (
          <Field key={name} label={LABELS[name][0]} hint={LABELS[name][1]} {...bind(name)} />
        ))}
        <Switch checked={draft.failed} onChange={(failed) => useDraft.setState({ failed })}>
          Only failed
        </Switch>
      </fieldset>
      <div className="remote-conditions">
        <Field label="Or by trace id" wide {...bind("trace")} />
        <Button type="submit" className="remote-search" icon={Search}>
          Search
        </Button>
      </div>
    </form>
  );
}
