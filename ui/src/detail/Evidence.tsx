import type { EventId } from "../bindings/EventId";
import { useAnswer } from "../bridge/api";
import "./detail.css";
import { CircleX, Copy, File } from "lucide-react";
import type { ReactNode } from "react";
import type { EventLine } from "../bindings/EventLine";
import { useTimes } from "../bridge/library";
import { Button, KindIcon, Section } from "../components";
import { fileName, plural } from "../format";
import { copy } from "../state/notices";
import { go, useView } from "../state/view";
import { valueSource } from "./source";

const MOST_LINES = 30;

interface EventsProps {
  runId: string;
  events: EventId[];
}

const useLines = ({ runId, events }: EventsProps) =>
  useAnswer("run.event_lines", { run_id: runId, events: events.slice(0, MOST_LINES) }, { keep: true }).data ?? [];

/** A section that lists events, each a click from its JSON. `total` counts those that were not given too. */
export function Evidence({ total, title = "Evidence", ...props }: EventsProps & { total?: number; title?: string }) {
  const times = useTimes();
  const lines = useLines(props);
  const view = useView((state) => state.view);
  const finding = useView((state) => state.selection.finding);
  const count = total ?? props.events.length;
  // Other views may hold the panel with a detail of their own.
  const show = ({ event, call }: EventLine) =>
    go({ view: view === "timeline" ? view : "events", selection: { event, call: call ?? undefined, finding } });
  return (
    <Section title={title} aside={`${count > MOST_LINES ? `${MOST_LINES} of ` : ""}${plural(count, "event")}`}>
      {lines.map((line) => (
        <button key={line.event} type="button" className="evidence row" onClick={() => show(line)}>
          {line.event_type.endsWith(".failed") ? (
            <CircleX className="icon-error" />
          ) : (
            <KindIcon kind={line.event_type.split(".")[0] ?? ""} />
          )}
          <code className="clip">{line.event_type}</code>
          <span className="push small muted num">{line.at && times.precise(line.at)}</span>
        </button>
      ))}
    </Section>
  );
}

/** The panel's foot: the file and line of the first event, and Copy for all of them. */
export function Source({ children, ...props }: EventsProps & { children?: ReactNode }) {
  const [first] = useLines(props);
  const jsonLines = async () =>
    (await Promise.all(props.events.map((event) => valueSource(props.runId, event, []).whole([])))).join("\n");
  return (
    <div className="source row">
      {first && (
        <button
          type="button"
          className="link row"
          title={`Copy ${first.file}:${first.line}`}
          onClick={() => copy(`${first.file}:${first.line}`)}
        >
          <File />
          <code className="source-place">
            <span className="clip">{fileName(first.file)}</span>:{first.line}
          </code>
        </button>
      )}
      <span className="push" />
      {children}
      <Button small icon={Copy} title="Copy as JSON Lines" onClick={() => copy(jsonLines())}>
        Copy
      </Button>
    </div>
  );
}
