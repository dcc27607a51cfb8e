import { ListTree } from "lucide-react";
import { useAnswer } from "../bridge/api";
import { Boundary, Button, EmptyState, Failure } from "../components";
import { useSlots } from "../components/panels";
import { RunHeader } from "../header/RunHeader";
import { AnswerView } from "../search/AnswerView";
import { go, useView } from "../state/view";
import { openFiles } from "./opening";
import { isAcrossRuns, VIEWS } from "./views";

const setToolbarSlot = (toolbar: HTMLElement | null) => void useSlots.setState({ toolbar });

export function Centre() {
  const run = useView((state) => state.run);
  const view = useView((state) => state.view);
  const showsRun = run !== null && !isAcrossRuns(view);
  const { data: row, error } = useAnswer("run.row", showsRun ? { run_id: run } : null, { keep: true });
  const shown = VIEWS.find(({ id }) => id === view);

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

  return (
    <>
      <Boundary resetOn={run}>
        {showsRun && !error ? <RunHeader run={row} /> : <h1 className="visually-hidden">All runs</h1>}
      </Boundary>
      <div className="tab-bar">
        <nav className="tabs" aria-label="Views">
          {VIEWS.map(({ id, title }, index) => (
            <button
              key={id}
              type="button"
              title={`${title} (${index + 1})`}
              aria-current={id === view ? "page" : undefined}
              onClick={() => go({ view: id })}
            >
              {title}
            </button>
          ))}
        </nav>
        <div ref={setToolbarSlot} className="toolbar" />
      </div>
      <div id="view" data-view={view}>
        {shown && <h2 className="visually-hidden">{shown.title}</h2>}
        <Boundary resetOn={`${view} ${run}`}>{content()}</Boundary>
      </div>
    </>
  );
}
