import { ArrowRight, Check, CircleCheck, EqualNot, OctagonAlert, PanelRight } from "lucide-react";
import { Comparison, type Side, SideHead } from "../artifacts/Comparison";
import { formatSize, STANDINGS, versionName } from "../artifacts/marks";
import { Preview } from "../artifacts/Preview";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import { useTimes } from "../bridge/library";
import { Button } from "../components";
import { formatDuration, plural, sentenceCase } from "../format";
import { go, select } from "../state/view";
import { VERDICTS } from "./verdicts";

export function FullCard({ card, place }: { card: ApprovalCard; place: string }) {
  const { row } = card;
  const times = useTimes();
  const { icon: Icon, tone } = VERDICTS[row.verdict];
  const facts = {
    Who: row.actor,
    Role: row.role,
    Action: row.action ?? "not stated",
    Destination: row.destination,
    Waited: row.wait_ms !== null && `${formatDuration(row.wait_ms)}${row.decision ? "" : " so far"}`,
    Decision:
      row.decision && card.decided_at
        ? `${row.decision} at ${times.clock(card.decided_at)}`
        : (row.decision ?? "none yet"),
  };
  return (
    <section className="card approval-card approval-full" data-tone={tone} aria-label={place}>
      <div className="approval-head row">
        <b className="approval-verdict row">
          <Icon />
          {sentenceCase(row.verdict)}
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
      <Body card={card} />
    </section>
  );
}

function Body({ card }: { card: ApprovalCard }) {
  const { row, asked, used } = card;
  const { word, ...look } = STANDINGS[row.decision ?? "pending"];
  const first: Side | null = asked && { artifact: asked, role: word, ...look };
  const isStray = used?.bypassed || used?.same_artifact === false;
  const second: Side | null | undefined = used?.artifact && {
    artifact: used.artifact,
    role: used.deed,
    ...(isStray ? { tone: "error", icon: OctagonAlert } : { tone: "ok", icon: CircleCheck }),
  };
  if (first && second && used?.same_artifact === false) {
    return (
      <Comparison a={first} b={second}>
        <Checks card={card} />
      </Comparison>
    );
  }
  const only = first ?? second;
  if (!only && !used) return null;
  return (
    <div className="artifact-comparison">
      {first && second ? (
        <div className="artifact-stage">
          <SideHead {...first} />
          <span />
          <SideHead {...second} />
          <Preview artifact={first.artifact} />
          <b className="approval-equal">=</b>
          <Preview artifact={second.artifact} />
        </div>
      ) : (
        only && (
          <div className="artifact-alone">
            <SideHead {...only} />
            <Preview artifact={only.artifact} />
          </div>
        )
      )}
      {used && (
        <div className="artifact-aside">
          <Checks card={card} />
        </div>
      )}
    </div>
  );
}

function Checks({ card: { row, asked, used, uses } }: { card: ApprovalCard }) {
  if (!used) return null;
  const size = formatSize(asked?.found.dimensions ?? null);
  const made = used.same_artifact === false ? used.artifact : null;
  const call = made?.call ?? used.call;
  return (
    <>
      <div>
        <Checked
          name="Approved before use"
          holds={!used.bypassed && row.decision === "approved"}
          words={["yes", "no"]}
        />
        <Checked name="Destination" holds={used.same_destination} instead={used.destination} />
        <Checked
          name={`Size, ${size}`}
          holds={used.same_size}
          instead={formatSize(used.artifact?.found.dimensions ?? null)}
        />
        <Checked name="Artifact hash" holds={used.same_artifact} />
        {uses > 1 && <p className="approval-check row muted">One of {plural(uses, "call")} that used it</p>}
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
