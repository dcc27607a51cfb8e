import { EqualNot, PencilLine } from "lucide-react";
import { STANDINGS } from "../artifacts/marks";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import { standingOf } from "./verdicts";

/** What was to be done, argument by argument, beside what was done. */
export function Arguments({ card: { row, arguments: all, used } }: { card: ApprovalCard }) {
  const asked = row.decision === "denied" ? "Refused" : row.decision ? STANDINGS[standingOf(row)].word : "Asked for";
  return (
    <table className="approval-arguments">
      <thead>
        <tr>
          <th scope="col">Argument</th>
          <th scope="col">{asked}</th>
          {used && <th scope="col">{used.took_effect ? "Ran with" : "Tried with"}</th>}
        </tr>
      </thead>
      <tbody>
        {all.map(({ key, proposed, asked, used: value, differs }) => (
          <tr key={key} data-differs={differs || undefined}>
            <th scope="row" className="mono">
              {key}
            </th>
            <td>
              <Value text={asked} />
              {proposed !== null && (
                <span className="approval-edited row small">
                  <PencilLine />
                  edited by the approver, from <s className="mono clip">{proposed || "nothing"}</s>
                </span>
              )}
            </td>
            {used && (
              <td>
                <span className="approval-used-value">
                  {differs && <EqualNot role="img" aria-label="differs" />}
                  <Value text={value} />
                </span>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Value({ text }: { text: string | null }) {
  if (text === null) return <span className="muted">not given</span>;
  const isLong = text.length > 400 || text.split("\n").length > 8;
  return (
    <pre className="approval-value" tabIndex={isLong ? 0 : undefined} data-scrolls={isLong || undefined}>
      {text}
    </pre>
  );
}
