import { ArrowRight, Lock } from "lucide-react";
import { Fragment } from "react";
import { digits, fullName, STANDINGS, versionName } from "../artifacts/marks";
import { Thumbnail } from "../artifacts/Preview";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import type { Login } from "../bindings/Login";
import { useTimes } from "../bridge/library";
import { Chip } from "../components";
import { formatDuration } from "../format";
import { go, select } from "../state/view";
import { VERDICTS, verdictWord, waitOf } from "./verdicts";

const waited = (ms: number | null, isOpen: boolean) =>
  ms !== null && (isOpen ? `waiting ${formatDuration(ms)} so far` : `waited ${formatDuration(ms)}`);

export function Versions({ card: { versions, asked, used } }: { card: ApprovalCard }) {
  const times = useTimes();
  const late = used?.made_after_ms && used.artifact;
  return (
    <section className="card approval-versions" aria-label="Versions">
      <div className="row">
        <h3>Versions</h3>
        <span className="mono muted clip">{(asked ?? used?.artifact)?.name}</span>
        {late && (
          <span className="push muted clip">
            {versionName(late)} was made {formatDuration(used.made_after_ms)} after the approval
          </span>
        )}
      </div>
      <div className="approval-strip row">
        {versions.map((artifact, index) => {
          const { word, ...look } = STANDINGS[artifact.standing];
          const isUsed = artifact.row.artifact_ref === used?.artifact?.row.artifact_ref;
          return (
            <Fragment key={artifact.row.artifact_ref}>
              {index > 0 && <ArrowRight className="muted" />}
              <button
                type="button"
                className="row"
                data-tone={look.tone}
                title={`Show ${fullName(artifact)} in Artifacts`}
                onClick={() => go({ view: "artifacts", selection: { artifact: artifact.row.artifact_ref } })}
              >
                <Thumbnail artifact={artifact} size={66} />
                <span className="stack">
                  <span className="num">
                    <b>{artifact.version && versionName(artifact)}</b>{" "}
                    <span className="muted">{artifact.row.created_at && times.clock(artifact.row.created_at)}</span>
                  </span>
                  <span className="mono soft">{digits(artifact)}</span>
                  <Chip {...look}>{isUsed && look.tone === "error" ? used?.deed : word}</Chip>
                </span>
              </button>
            </Fragment>
          );
        })}
      </div>
    </section>
  );
}

export function SmallCard({ card, onShow }: { card: ApprovalCard; onShow: () => void }) {
  const { row, asked, asked_files } = card;
  const [first] = card.arguments;
  const { icon: Icon, tone } = VERDICTS[row.verdict];
  const facts = {
    [row.actor ? "Who" : "Role"]: [row.actor, row.role].filter(Boolean).join(", "),
    Action: row.action,
    Destination: row.destination,
    Artifact: asked_files.length ? `${asked_files.length} files` : asked && fullName(asked),
    With: !asked && first && `${first.key}: ${first.asked}`,
  };
  return (
    <button type="button" className="card approval-card approval-small" data-tone={tone} onClick={onShow}>
      <span className="approval-head row">
        <Icon />
        <b>{verdictWord(card)}</b>
        <span className="push num">{waited(waitOf(row), row.is_waiting)}</span>
      </span>
      <span className="approval-small-body row">
        {asked && <Thumbnail artifact={asked} size={60} />}
        <span className="approval-small-facts">
          {Object.entries(facts).map(
            ([name, value]) =>
              value && (
                <Fragment key={name}>
                  <span className="muted">{name}</span>
                  <span className="clip">{value}</span>
                </Fragment>
              ),
          )}
        </span>
      </span>
    </button>
  );
}

export function LoginCard({ login }: { login: Login }) {
  const { call, provider, outcome, is_waiting } = login;
  return (
    <button
      type="button"
      className="card approval-card approval-small"
      data-tone={outcome === "completed" ? "neutral" : "warning"}
      onClick={() => select({ call })}
    >
      <span className="approval-head row">
        <Lock />
        <b>Login {outcome === "pending" && !is_waiting ? "unanswered" : outcome}</b>
        <span className="push num">{waited(waitOf(login), is_waiting)}</span>
      </span>
      <span className="approval-small-body row">
        <span className="muted">Provider</span>
        <span className="clip">{provider ?? "not stated"}</span>
      </span>
    </button>
  );
}
