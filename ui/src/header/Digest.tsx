import type { DigestAnswer } from "../bindings/DigestAnswer";
import type { DigestCheck } from "../bindings/DigestCheck";
import type { RunDigest } from "../bindings/RunDigest";
import { Marked } from "../components";
import { CHECK_NAMES, LineCounts, times, Verdict } from "../components/outcomes";
import { plural, sentenceCase } from "../format";
import { useCommands } from "../state/commands";
import { go, select, showCall } from "../state/view";

const showTurn = (turn: number) => go({ view: "conversation", selection: { turn } });
const showFiles = () => select({ file: null });

/** What was asked, what changed, how the checks ended, and what the agent claimed. */
export function Digest({ digest }: { digest: RunDigest }) {
  const { asked, follow_ups, files_changed, checks, answer } = digest;
  useCommands([
    { title: "Show the changed files", keys: ["c"], group: "Runs", disabled: files_changed === 0, run: showFiles },
  ]);
  return (
    <dl className="digest">
      <div>
        <dt>Asked{follow_ups > 0 && `, with ${plural(follow_ups, "follow-up")}`}</dt>
        <dd>
          <button type="button" className="digest-text" title={asked ?? undefined} onClick={() => showTurn(1)}>
            <span className={asked ? "" : "muted"}>{asked ?? "The log does not hold the prompt"}</span>
          </button>
        </dd>
      </div>
      <div>
        <dt>Changed</dt>
        <dd>
          {files_changed ? (
            <button type="button" title="Show the files and their diffs (c)" onClick={showFiles}>
              <b>{plural(files_changed, "file")}</b>
              <br />
              <LineCounts added={digest.added} removed={digest.removed} />
            </button>
          ) : (
            <span className="muted">None in the log</span>
          )}
        </dd>
      </div>
      <div>
        <dt>Last checks</dt>
        <dd>
          {checks.map((check) => (
            <LastCheck key={check.check} {...check} />
          ))}
          {checks.length === 0 && <span className="muted">None in the log</span>}
        </dd>
      </div>
      <Answer answer={answer} />
    </dl>
  );
}

function LastCheck({ check, result, call, command, changes_since, times: count, wider_failure }: DigestCheck) {
  const notes = [
    result === "failed" && count > 1 && times(count),
    changes_since > 0 && `${plural(changes_since, "change")} ago`,
  ].filter(Boolean);
  if (wider_failure) {
    const title = `${command} passed, but ${wider_failure[1]} had failed and was not run again`;
    return (
      <button type="button" className="digest-check" title={title} onClick={() => showCall(wider_failure[0])}>
        <Verdict result="unknown">{sentenceCase(CHECK_NAMES[check])} passed in part</Verdict>
      </button>
    );
  }
  return (
    <button type="button" className="digest-check" title={command} onClick={() => showCall(call)}>
      <Verdict result={result}>
        {sentenceCase(CHECK_NAMES[check])} {result === "unknown" ? "unclear" : result}
      </Verdict>
      <span className="muted clip">{notes.map((note) => ` · ${note}`)}</span>
    </button>
  );
}

function Answer({ answer }: { answer: DigestAnswer | null }) {
  return (
    <div data-severity={answer?.claim?.[1]}>
      <dt>{!answer || answer.is_final ? "Answered" : "Last said, with no final answer"}</dt>
      <dd>
        {answer ? (
          <button
            type="button"
            className="digest-text"
            title={answer.text}
            onClick={() =>
              answer.call ? go({ view: "conversation", selection: { call: answer.call } }) : showTurn(answer.turn)
            }
          >
            <span>
              “<Marked text={answer.text} claim={answer.claim?.[0]} />”
            </span>
          </button>
        ) : (
          <span className="muted">Nothing</span>
        )}
      </dd>
    </div>
  );
}
