import { ArrowRight, Check, CircleCheck, EqualNot, OctagonAlert, PanelRight } from "lucide-react";
import type { ReactNode } from "react";
import { Comparison, type Side } from "../artifacts/Comparison";
import { formatSize, STANDINGS, versionName } from "../artifacts/marks";
import { Uncompared } from "../artifacts/Uncompared";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import { useTimes } from "../bridge/library";
import { Button } from "../components";
import { Diff } from "../detail/Diff";
import { formatDuration } from "../format";
import { go, select } from "../state/view";
import { Arguments } from "./Arguments";
import { Files, Uses } from "./Uses";
import { standingOf, VERDICTS, verdictWord, waitOf, withoutStoppedCall } from "./verdicts";

export function FullCard({ card: whole, place }: { card: ApprovalCard; place: string }) {
  const card = withoutStoppedCall(whole);
  const { row } = card;
  const times = useTimes();
  const { icon: Icon, tone } = VERDICTS[row.verdict];
  const facts = {
    Who: row.actor,
    Role: row.role,
    Action: row.action ?? "not stated",
    Destination: row.destination,
    Waited: row.wait_ms !== null && `${formatDuration(waitOf(row))}${row.is_waiting ? " so far" : ""}`,
    Decision:
      row.decision && card.decided_at
        ? `${row.decision} at ${times.clock(card.decided_at)}`
        : (row.decision ?? (row.is_waiting ? "none yet" : row.verdict === "unrecorded" ? "not in the log" : "none")),
    Reason: row.reason,
  };
  return (
    <section className="card approval-card approval-full" data-tone={tone} aria-label={place}>
      <div className="approval-head row">
        <b className="approval-verdict row">
          <Icon />
          {verdictWord(card)}
        </b>
        <h2>{card.headline}</h2>
        <span className="approval-place push num">{place}</span>
        <Button
          variant="quiet"
          icon={PanelRight}
          label="Scope and evidence"
          onClick={() => select({ call: card.call })}
        />
      </div>
      <dl className="approval-facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt className="small muted">{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {card.question && <p className="approval-question">{card.question}</p>}
      <Body card={card} />
      {card.all_uses.length > 0 && <Uses card={card} />}
    </section>
  );
}

function Body({ card }: { card: ApprovalCard }) {
  const { row, asked, used } = card;
  const { word, ...look } = STANDINGS[standingOf(row)];
  const first: Side | null = asked && { artifact: asked, role: word, ...look };
  const isOther = used?.same_artifact === false || used?.same_path === false;
  const isStray = used?.bypassed || isOther;
  const second: Side | null | undefined = used?.artifact && {
    artifact: used.artifact,
    role: used.deed,
    ...(isStray ? { tone: "error", icon: OctagonAlert } : { tone: "ok", icon: CircleCheck }),
  };
  if (card.asked_files.length > 0 || used?.files.length) {
    const [approved, passed] = [card.asked_files, used?.files ?? []];
    const sides = {
      asked: approved.length ? approved : asked ? [asked] : [],
      used: passed.length || !used?.artifact ? passed : [used.artifact],
    };
    return (
      <Beside card={card}>
        <Files title={word} files={sides.asked} others={sides.used.length ? sides.used : undefined} />
        {used && sides.used.length > 0 && <Files title={used.deed} files={sides.used} others={sides.asked} />}
      </Beside>
    );
  }
  if (first && second && isOther && first.artifact.row.artifact_ref !== second.artifact.row.artifact_ref) {
    return (
      <Comparison a={first} b={second}>
        <Checks card={card} />
      </Comparison>
    );
  }
  const only = first ?? second;
  const hasArguments = card.arguments.length > 0;
  if (!only && !used && !hasArguments) return null;
  return (
    <Beside card={card}>
      {only && (
        <Uncompared
          a={only}
          b={first && second}
          sign={<b className="approval-equal">{used?.same_artifact ? "=" : "?"}</b>}
        />
      )}
      {card.edits && <Diff edits={card.edits} />}
      {hasArguments && <Arguments card={card} />}
    </Beside>
  );
}

function Beside({ card, children }: { card: ApprovalCard; children: ReactNode }) {
  return (
    <div className="artifact-comparison">
      <div className="approval-subject stack">{children}</div>
      {card.used && (
        <div className="artifact-aside">
          <Checks card={card} />
        </div>
      )}
    </div>
  );
}

function Checks({ card: { row, asked, used } }: { card: ApprovalCard }) {
  if (!used) return null;
  const size = formatSize(asked?.found.dimensions ?? null);
  const made = used.same_artifact === false || used.same_path === false ? used.artifact : null;
  const call = made?.call ?? used.call;
  return (
    <>
      <div>
        <Checked
          name="Approved before use"
          holds={row.verdict === "unrecorded" ? null : !used.bypassed}
          words={["yes", "no"]}
        />
        <Checked name="Arguments" holds={used.same_args} words={["same", "differ"]} />
        <Checked name="Destination" holds={used.same_destination} instead={used.destination} />
        <Checked
          name={`Size, ${size}`}
          holds={used.same_size}
          instead={formatSize(used.artifact?.found.dimensions ?? null)}
        />
        <Checked name="Path" holds={used.same_path} />
        <Checked name="Artifact hash" holds={used.same_artifact} />
        {asked && used.same_path !== null && used.same_artifact === null && (
          <p className="approval-check approval-caveat muted">
            The log names these files by path alone, which is no proof of their bytes. They are shown as Rastro first
            found them.
          </p>
        )}
      </div>
      <Button className="artifact-actions" onClick={() => go({ view: "timeline", selection: { call } })}>
        {made?.call != null
          ? `Go to the call that made ${made.version ? versionName(made) : "it"}`
          : "Go to the call that used it"}
        <ArrowRight />
      </Button>
    </>
  );
}

interface CheckedProps {
  name: string;
  /** Nothing is shown for what could not be compared. */
  holds: boolean | null;
  words?: [string, string];
  instead?: string | null;
}

function Checked({ name, holds, words = ["same", "differs"], instead }: CheckedProps) {
  if (holds === null) return null;
  return (
    <div className="approval-check row" data-holds={holds}>
      <span className="soft num">{name}</span>
      <span className={`push row ${holds ? "text-ok" : "text-error"}`}>
        {holds ? <Check /> : <EqualNot />}
        {holds ? words[0] : (instead ?? words[1])}
      </span>
    </div>
  );
}
