import { type FormEvent, useState } from "react";
import type { RemoteKind } from "../bindings/RemoteKind";
import { asEngineError, ask, refresh } from "../bridge/api";
import { Button, Dialog, Segmented } from "../components";
import { notifyUntilDismissed } from "../state/notices";
import { Field } from "./Field";
import { KINDS, type Setting } from "./kinds";

const OPTIONS = Object.entries(KINDS).map(([value, { label }]) => ({ value: value as RemoteKind, label }));

export function AddStore({ onAdded, onClose }: { onAdded: (name: string) => void; onClose: () => void }) {
  const [kind, setKind] = useState<RemoteKind>("clickhouse");
  const [draft, setDraft] = useState<Partial<Record<Setting | "name" | "url", string>>>({});
  const [error, setError] = useState<string>();
  const { url, settings } = KINDS[kind];
  const bind = (name: keyof typeof draft) => ({
    name,
    value: draft[name],
    onChange: (value: string) => setDraft({ ...draft, [name]: value }),
  });

  async function add(event: FormEvent) {
    event.preventDefault();
    const given = (setting: Setting) => (settings[setting] && draft[setting]?.trim()) || null;
    const remote = {
      name: draft.name?.trim() ?? "",
      kind,
      url: draft.url?.trim() ?? "",
      table: given("table"),
      project: given("project"),
      user: given("user"),
      secret_env: given("secret_env"),
      timeout_s: null,
    };
    try {
      const exposesSecret = await ask("remote.add", { remote });
      if (exposesSecret) notifyUntilDismissed("The secret will cross the network unencrypted: the URL is not https.");
      onAdded(remote.name);
      await refresh();
    } catch (cause) {
      setError(asEngineError(cause).message);
    }
  }

  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" form="remote-add" variant="primary">
        Add
      </Button>
    </>
  );
  return (
    <Dialog title="Add a remote store" width={620} onClose={onClose} actions={actions}>
      <form id="remote-add" className="stack remote-body" onSubmit={add}>
        <p className="soft">The search runs in your team’s store, and only the traces that you choose come here.</p>
        <div className="row">
          <Segmented label="Kind of store" value={kind} options={OPTIONS} onChange={setKind} />
        </div>
        <div className="remote-settings">
          <Field label="Name" hint="prod" required autoFocus {...bind("name")} />
          <Field label="URL" hint={url} required wide {...bind("url")} />
          {Object.entries(settings).map(([setting, [label, hint]]) => (
            <Field key={setting} label={label} hint={hint} {...bind(setting as Setting)} />
          ))}
        </div>
        <p className="muted">The secret is never stored. Start Rastro with that environment variable set.</p>
        {error && (
          <p role="alert" className="remote-error">
            {error}
          </p>
        )}
      </form>
    </Dialog>
  );
}
