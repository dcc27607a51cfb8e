import { CircleCheck, Copy } from "lucide-react";
import type { Question } from "../bindings/Question";
import { useAnswer } from "../bridge/api";
import { useTimes } from "../bridge/library";
import { Button, EmptyState, Failure } from "../components";
import { formatCount } from "../format";
import { copy } from "../state/notices";
import { goBack, useParam } from "../state/view";
import { QUESTIONS } from "./questions";

export function AnswerView() {
  const [question] = useParam<Question>("question", "pending_approvals");
  const { title, none, columns, open } = QUESTIONS[question];
  const { data, error } = useAnswer("search.answer", { question });
  const times = useTimes();
  if (error) return <Failure error={error} />;
  const rows = (data?.rows ?? []) as never[];
  return (
    <div className="answer">
      <div className="row">
        <h2>{title}</h2>
        <span className="muted">
          {data ? `${data.has_more ? "the first " : ""}${formatCount(rows.length)}, across all runs` : "Looking…"}
        </span>
      </div>
      {data && (
        <div className="row muted">
          <code className="clip">{data.command}</code>
          <Button variant="quiet" icon={Copy} label="Copy the command" onClick={() => copy(data.command)} />
        </div>
      )}
      {data && rows.length === 0 && (
        <EmptyState icon={CircleCheck} title={none} actions={<Button onClick={goBack}>Back</Button>} />
      )}
      {rows.length > 0 && (
        <table className="table">
          <thead>
            <tr>
              {columns.map(({ title, numeric }) => (
                <th key={title} className={numeric ? "num" : undefined}>
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={JSON.stringify(row)} onClick={() => open(row)}>
                {columns.map(({ title, numeric, cell }, index) => (
                  <td key={title} className={numeric ? "num" : "clip"}>
                    {index === 0 ? (
                      <button type="button" className="link">
                        {cell(row, times)}
                      </button>
                    ) : (
                      cell(row, times)
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </div>
  );
}
