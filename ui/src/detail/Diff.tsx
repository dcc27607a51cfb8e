import type { Edits } from "../bindings/Edits";
import { plural } from "../format";

const SIGNS = { same: " ", added: "+", removed: "−", heading: "" };

export function Diff({ edits }: { edits: Edits }) {
  return (
    <div className="code diff">
      {edits.lines.map(([kind, text], index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
        <div key={index} className="edit-line" data-kind={kind}>
          <span>{SIGNS[kind]}</span>
          {text}
        </div>
      ))}
      {edits.lines_left_out > 0 && (
        <div className="edit-line" data-kind="heading">
          <span />
          {plural(edits.lines_left_out, "more line")} in the call’s arguments
        </div>
      )}
    </div>
  );
}
