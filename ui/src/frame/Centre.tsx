import { ListTree } from "lucide-react";
import { useLayoutEffect } from "react";
import type { RunRow } from "../bindings/RunRow";
import { useAnswer } from "../bridge/api";
import { Boundary, Button, EmptyState, Failure } from "../components";
import { useSlots } from "../components/panels";
import { RunHeader } from "../header/RunHeader";
import { AnswerView } from "../search/AnswerView";
import { go, useView, type ViewId, viewState } from "../state/view";
import { openFiles } from "./opening";
import { isAcrossRuns, libraryView, VIEWS } from "./views";

const setToolbarSlot = (toolbar: HTMLElement | null) => void useSlots.setState({ toolbar });

export function Centre() {
  const run = useView((state) => state.run);
  const view = useView((state) => state.view);
  const showsRun = run !== null && !isAcrossRuns(view);
  const { data: row, error } = useAnswer("run.row", showsRun ? { run_id: run } : null, { keep: true });
  const shown = VIEWS.find(({ id }) => id === view);
  const isReviewingRun = useView((state) => (state.params.reviewTab ?? "queue") === "queue");
  useTimelineStandIn(row?.run_id === run ? row : undefined, view);

  function content() {
    if (!shown) return <AnswerView />;
    if (error?.code === "not_found") {
      const action = <Button onClick={() => go({ run: null })}>Show the newest run</Button>;
      return <EmptyState icon={ListTree} title="This run is no longer in the library" actions={action} />;
    }
    if (error) return <Failure error={error} />;
    return (
      shown.render(run) || (
        <EmptyState icon={ListTree} title="No run is open" actions={<Button onClick={openFiles}>Open file</Button>}>
          Choose a run at the left, or open a log.
        </EmptyState>
      )
    );
  }

  const header = <Boundary resetOn={run}>{showsRun && !error && <RunHeader run={row} />}</Boundary>;
  const ofLibrary = libraryView(view);
  return (
    <>
      {!ofLibrary && (showsRun && !error ? header : <h1 className="visually-hidden">All runs</h1>)}
      <div className="tab-bar">
        {ofLibrary ? <h1 className="library-title">{ofLibrary.title}</h1> : <Tabs view={view} run={row} />}
        <div ref={setToolbarSlot} className="toolbar" />
      </div>
      {ofLibrary && isReviewingRun && header}
      <div id="view" data-view={view}>
        {shown && <h2 className="visually-hidden">{shown.title}</h2>}
        <Boundary resetOn={`${view} ${run}`}>{content()}</Boundary>
      </div>
    </>
  );
}

function Tabs({ view, run }: { view: ViewId; run: RunRow | undefined }) {
  return (
    <nav className="tabs" aria-label="Views">
      {VIEWS.filter(({ ofLibrary }) => !ofLibrary).map(({ id, title }, index) => {
        const isEmpty = id === "conversation" && run?.turns === 0;
        return (
          <button
            key={id}
            type="button"
            title={isEmpty ? "This log holds no messages" : `${title} (${index})`}
            disabled={isEmpty}
            aria-current={id === view ? "page" : undefined}
            onClick={() => go({ view: id, params: { timelineStandsInFor: null } })}
          >
            {title}
          </button>
        );
      })}
    </nav>
  );
}

/** The timeline stands in for a conversation that a run lacks, and gives way again at the next run that has one. */
function useTimelineStandIn(run: RunRow | undefined, view: ViewId) {
  const [runId, turns] = [run?.run_id, run?.turns];
  useLayoutEffect(() => {
    const { params, selection } = viewState();
    if (runId === undefined) return;
    const standsIn = view === "timeline" && params.timelineStandsInFor && params.timelineStandsInFor !== runId;
    if (view === "conversation" && turns === 0) {
      go({ view: "timeline", params: { timelineStandsInFor: runId } }, { replace: true });
    } else if (standsIn && turns && selection.call === undefined) {
      go({ view: "conversation", params: { timelineStandsInFor: null } }, { replace: true });
    }
  }, [runId, turns, view]);
}
