import type { TraceRow } from "../bindings/TraceRow";
import { useTimes } from "../bridge/library";
import { Chip } from "../components";
import { formatCount, formatDuration } from "../format";

interface TraceTableProps {
  rows: TraceRow[];
  chosen: ReadonlySet<string>;
  onChoose: (chosen: Set<string>) => void;
}

export function TraceTable({ rows, chosen, onChoose }: TraceTableProps) {
  const times = useTimes();
  const hasAll = chosen.size === rows.length;
  const flip = (id: string) => {
    const next = new Set(chosen);
    if (!next.delete(id)) next.add(id);
    onChoose(next);
  };
  return (
    <div className="remote-traces">
      <table className="table" aria-label="Matching traces">
        <thead>
          <tr>
            <th>
              <label className="row">
                <input
                  type="checkbox"
                  aria-label="Name: choose all"
                  checked={hasAll}
                  onChange={() => onChoose(new Set(hasAll ? [] : rows.map((row) => row.trace_id)))}
                />
                Name
              </label>
            </th>
            <th>Started</th>
            <th className="num">Duration</th>
            <th className="num">Spans</th>
            <th>Trace</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ trace_id, name, started_at, duration_ms, spans, failed }) => (
            <tr key={trace_id}>
              <td>
                <label className="row">
                  <input type="checkbox" checked={chosen.has(trace_id)} onChange={() => flip(trace_id)} />
                  <span className="clip" title={name}>
                    {name || "(no name)"}
                  </span>
                  {failed && <Chip tone="error">failed</Chip>}
                </label>
              </td>
              <td>{times.dateTime(started_at)}</td>
              <td className="num">{formatDuration(duration_ms)}</td>
              <td className="num">{formatCount(spans)}</td>
              <td className="mono muted clip" title={trace_id}>
                {trace_id}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
