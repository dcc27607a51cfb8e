import { useEffect } from "react";
import { act, useAnswer } from "../bridge/api";
import { useLibrary } from "../bridge/watch";
import { Switch } from "../components";
import { fileName } from "../format";
import { useFrameCommands } from "../state/commands";
import { copy, notify, notifyError } from "../state/notices";

const POLL_MS = 1000;
const NAMED_PATHS = 5;

function followHint(paths: string[] | null | undefined) {
  if (!paths) return "Keep reading the files and folders that were added, as they grow";
  if (paths.length === 0) return "Files and folders will be followed once they are added";
  const more = paths.length > NAMED_PATHS ? ` and ${paths.length - NAMED_PATHS} more` : "";
  return `Following ${paths.slice(0, NAMED_PATHS).map(fileName).join(", ")}${more}`;
}

const setFollow = (on: boolean) => void act("sources.set_follow", { on });

async function setListen(on: boolean) {
  const endpoint = await act("sources.set_listen", { on });
  if (endpoint) notify(`Send OpenTelemetry traces to ${endpoint}`);
}

/** The Follow and Listen switches, in the status bar. */
export function SourceSwitches() {
  const showsExamples = useLibrary((library) => library.status?.shows_examples ?? false);
  const { data, dataUpdatedAt } = useAnswer("sources.status", {}, { everyMs: POLL_MS });
  const { following, endpoint, trouble } = data ?? {};
  // biome-ignore lint/correctness/useExhaustiveDependencies: the same trouble in a later answer happened again
  useEffect(() => {
    if (trouble) notifyError(trouble);
  }, [trouble, dataUpdatedAt]);

  // What they bring goes to the library, which the examples hide. An open port can always be closed.
  const cannotListen = showsExamples && !endpoint;
  const inExamples = showsExamples ? "Leave the examples first" : undefined;
  useFrameCommands([
    {
      title: following ? "Stop following files" : "Follow files as they grow",
      disabled: showsExamples,
      run: () => setFollow(!following),
    },
    {
      title: endpoint ? "Stop listening for traces" : "Listen for OpenTelemetry traces",
      disabled: cannotListen,
      run: () => void setListen(!endpoint),
    },
    { title: "Copy the address for traces", disabled: !endpoint, run: () => void copy(endpoint ?? "") },
  ]);

  return (
    <>
      <Switch
        checked={Boolean(following)}
        onChange={setFollow}
        disabled={showsExamples}
        title={inExamples ?? followHint(following)}
      >
        Follow
      </Switch>
      <div className="row sources-listen">
        <Switch
          checked={Boolean(endpoint)}
          onChange={setListen}
          disabled={cannotListen}
          title={cannotListen ? inExamples : "Take OpenTelemetry traces over HTTP, from this computer only"}
        >
          Listen
        </Switch>
        {endpoint && (
          <button type="button" className="link mono" title={`Copy ${endpoint}`} onClick={() => void copy(endpoint)}>
            {new URL(endpoint).host}
          </button>
        )}
      </div>
    </>
  );
}
