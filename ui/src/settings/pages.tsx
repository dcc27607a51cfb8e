import type { FindingAbout } from "../bindings/FindingAbout";
import { Switch } from "../components";
import { sentenceCase } from "../format";
import type { PageProps } from "./draft";

export function FindingsPage({ draft, change, kinds }: PageProps & { kinds: FindingAbout[] }) {
  const turn = (name: string, isOn: boolean) =>
    change({ off: isOn ? draft.off.filter((other) => other !== name) : [...draft.off, name] });
  return (
    <>
      <p className="soft">A finding that is off is raised in no run, here or on the command line.</p>
      {kinds.map(({ name, about }) => (
        <div key={name} className="settings-finding">
          <Switch checked={!draft.off.includes(name)} onChange={(isOn) => turn(name, isOn)}>
            {sentenceCase(name)}
          </Switch>
          <span className="muted">{about}</span>
        </div>
      ))}
    </>
  );
}

function Lines(props: { label: string; example: string; value: string; onChange: (value: string) => void }) {
  return (
    <label className="settings-lines stack">
      <b>{props.label}</b>
      <textarea
        className="field mono"
        rows={6}
        spellCheck={false}
        placeholder={`One a line, such as ${props.example}`}
        value={props.value}
        onChange={(event) => props.onChange(event.target.value)}
      />
    </label>
  );
}

export function ToolsPage({ draft, change }: PageProps) {
  return (
    <>
      <p className="soft">
        Whether a timeout or a retry is a worry depends on whether the tool writes. Rastro goes by the first verb in its
        name: <code>get_post</code> reads and <code>send_invoice</code> writes. Correct it here, by a tool’s name or a
        shell call’s program.
      </p>
      <Lines
        label="Tools that only read"
        example="lookup_customer"
        value={draft.readingTools}
        onChange={(readingTools) => change({ readingTools })}
      />
      <Lines
        label="Tools that write"
        example="book_table"
        value={draft.writingTools}
        onChange={(writingTools) => change({ writingTools })}
      />
    </>
  );
}

export function MaskingPage({ draft, change }: PageProps) {
  return (
    <>
      <p className="soft">
        Passwords, tokens and keys are always masked before anything is stored. These choices add to that for what is
        read from now on. Your own files are never changed.
      </p>
      <Switch checked={draft.personal} onChange={(personal) => change({ personal })}>
        Mask e-mail addresses, card numbers and CPFs
      </Switch>
      <Switch checked={draft.dropPrompts} onChange={(dropPrompts) => change({ dropPrompts })}>
        Leave out prompts and reasoning
      </Switch>
      <Lines
        label="Your own patterns, as regular expressions"
        example={String.raw`ACCT-\d{8}`}
        value={draft.patterns}
        onChange={(patterns) => change({ patterns })}
      />
    </>
  );
}

export function RetentionPage({ draft, change }: PageProps) {
  const limits = [
    { key: "maxAgeDays", label: "Forget a run after", unit: "days since its last event" },
    { key: "maxSizeMb", label: "Forget the oldest runs above", unit: "MB of library" },
  ] as const;
  return (
    <>
      <p className="soft">The library keeps every run until you forget it, unless you set a limit.</p>
      {limits.map(({ key, label, unit }) => (
        <label key={key} className="settings-limit">
          {label}
          <input
            className="field num"
            inputMode="numeric"
            placeholder="No limit"
            value={draft[key]}
            onChange={(event) => change({ [key]: event.target.value })}
          />
          <span className="muted">{unit}</span>
        </label>
      ))}
      {(draft.maxAgeDays || draft.maxSizeMb) && (
        <p className="text-warning">
          Runs past a limit are deleted from your library, with their notes and artifacts. Save tells you how many
          first.
        </p>
      )}
    </>
  );
}
