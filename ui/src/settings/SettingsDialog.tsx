import { type FormEvent, useState } from "react";
import type { RetentionPreview } from "../bindings/RetentionPreview";
import type { Settings } from "../bindings/Settings";
import { asEngineError, ask, refresh, useAnswer } from "../bridge/api";
import { Button, Dialog, Segmented } from "../components";
import { notify } from "../state/notices";
import { ConfirmLimits } from "./ConfirmLimits";
import { changeOf, type Draft, draftOf, priceDraft } from "./draft";
import { PricesPage } from "./PricesPage";
import { FindingsPage, MaskingPage, RetentionPage, ToolsPage } from "./pages";

export const PAGES = [
  { value: "findings", label: "Findings" },
  { value: "tools", label: "Tools" },
  { value: "prices", label: "Prices" },
  { value: "masking", label: "Masking" },
  { value: "retention", label: "Retention" },
] as const;

export interface Opening {
  page: (typeof PAGES)[number]["value"];
  /** A model to start a row of prices for. */
  model?: string;
}

function firstDraft(settings: Settings, model?: string): Draft {
  const draft = draftOf(settings);
  if (model && !draft.prices.some((row) => row.model === model)) draft.prices.push(priceDraft(model));
  return draft;
}

export function SettingsDialog(props: { settings: Settings; opening: Opening; onClose: () => void }) {
  const { opening, onClose } = props;
  // The file may change while the dialog is open. Only what differs from these is saved.
  const [settings] = useState(props.settings);
  const [preview, setPreview] = useState<RetentionPreview>();
  const guide = useAnswer("checks.settings_guide", {}).data;
  const [page, setPage] = useState(opening.page);
  const [draft, setDraft] = useState(() => firstDraft(settings, opening.model));
  const [problem, setProblem] = useState("");
  const [saving, setSaving] = useState<AbortController>();
  const isSaving = saving !== undefined;

  function change(part: Partial<Draft>) {
    setDraft((before) => ({ ...before, ...part }));
    setProblem("");
  }

  async function submit(event: FormEvent) {
    event.preventDefault();
    try {
      const { retention } = changeOf(draft);
      const limits = ["max_age_days", "max_size_mb"] as const;
      const isTighter = limits.some((key) => (retention[key] ?? Infinity) < (settings.retention[key] ?? Infinity));
      if (isTighter) setPreview(await ask("checks.preview_retention", { retention }));
      else await save();
    } catch (error) {
      setProblem(asEngineError(error).message);
    }
  }

  async function save() {
    setPreview(undefined);
    const stop = new AbortController();
    setSaving(stop);
    try {
      await ask("checks.change_settings", { shown: settings, change: changeOf(draft) }, stop.signal);
      notify("Settings saved");
      onClose();
    } catch (error) {
      const { code, message } = asEngineError(error);
      setProblem(code === "cancelled" ? "Saved, but not applied to every run. Save again to finish." : message);
    }
    setSaving(undefined);
    void refresh();
  }

  const actions = (
    <>
      <p role="alert" className="settings-problem text-error">
        {problem}
      </p>
      <Button onClick={saving ? () => saving.abort() : onClose}>{saving ? "Stop" : "Cancel"}</Button>
      <Button type="submit" form="settings" variant="primary" disabled={isSaving}>
        {isSaving ? "Saving…" : "Save"}
      </Button>
    </>
  );
  return (
    <Dialog title="Settings" width={720} onClose={onClose} actions={actions}>
      <form id="settings" className="settings" onSubmit={submit}>
        <Segmented label="Kind of settings" value={page} options={PAGES} onChange={setPage} />
        <div className="settings-page stack" key={page}>
          {page === "findings" && <FindingsPage draft={draft} change={change} kinds={guide?.findings ?? []} />}
          {page === "tools" && <ToolsPage draft={draft} change={change} />}
          {page === "prices" && <PricesPage draft={draft} change={change} guide={guide} model={opening.model} />}
          {page === "masking" && <MaskingPage draft={draft} change={change} />}
          {page === "retention" && <RetentionPage draft={draft} change={change} />}
        </div>
      </form>
      {preview && <ConfirmLimits preview={preview} onConfirm={save} onClose={() => setPreview(undefined)} />}
    </Dialog>
  );
}
