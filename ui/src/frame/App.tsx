import { ask, useAnswer } from "../bridge/api";
import "./frame.css";
import { TriangleAlert } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Group, Panel, Separator } from "react-resizable-panels";
import { useLibrary } from "../bridge/watch";
import { Boundary, Button, EmptyState, Segmented } from "../components";
import { useSlots } from "../components/panels";
import { Detail } from "../detail/Detail";
import { RunList } from "../runs/RunList";
import { runKey, useFrameCommands } from "../state/commands";
import { notifyError } from "../state/notices";
import { flipTheme } from "../state/theme";
import { go, goBack, goForward, select, useView, viewState } from "../state/view";
import { Centre } from "./Centre";
import { DropZone } from "./DropZone";
import { FirstStart } from "./FirstStart";
import { Notices } from "./Notices";
import { openFiles, openFolder, showExamples } from "./opening";
import { StatusBar } from "./StatusBar";
import { TopBar } from "./TopBar";
import { isAcrossRuns, libraryView, VIEWS } from "./views";

const PARTS = [
  { value: "conversation" as const, label: "Runs" },
  ...VIEWS.filter(({ ofLibrary }) => ofLibrary).map(({ id, title }) => ({ value: id, label: title })),
];

const setDetailSlot = (detail: HTMLElement | null) => void useSlots.setState({ detail });

export function App() {
  const isReady = useLibrary((library) => library.status !== undefined);
  const showsExamples = useLibrary((library) => library.status?.shows_examples);
  const error = useLibrary((library) => library.error?.message);
  const showsGraphFile = useView((state) => Boolean(state.params.graphFile));
  const { data: runCount, error: listError } = useAnswer("library.run_count", isReady ? {} : null);
  const needsRun = useView((state) => state.run === null) && !showsGraphFile;
  useEffect(() => {
    if (!needsRun || !runCount) return;
    const open = (run: string | null) =>
      viewState().run === null && !viewState().params.graphFile && go({ run }, { replace: true });
    ask("library.newest_run", {}).then(open, notifyError);
  }, [needsRun, runCount]);

  useEffect(() => {
    addEventListener("keydown", runKey);
    return () => removeEventListener("keydown", runKey);
  }, []);
  const group = "Anywhere";
  useFrameCommands([
    { title: "Open files…", keys: ["Mod+o"], group, run: openFiles },
    { title: "Open a folder…", run: openFolder },
    { title: showsExamples ? "Leave the examples" : "Try the examples", run: () => showExamples(!showsExamples) },
    { title: "Back", keys: ["Alt+ArrowLeft", "Mod+["], group, run: goBack },
    { title: "Forward", keys: ["Alt+ArrowRight", "Mod+]"], group, run: goForward },
    { title: "Clear the selection", keys: ["Escape"], group, run: () => select({}) },
    { title: "Switch between light and dark", run: flipTheme },
    ...VIEWS.map(({ id, title }, index) => ({
      title: `Show ${title}`,
      keys: [`${index}`],
      group: "Views",
      run: () => go({ view: id, params: { timelineStandsInFor: null } }),
    })),
  ]);

  const fault = error ?? listError?.message;
  const hasRuns = !fault && (showsGraphFile || Boolean(runCount));
  return (
    <div className="app">
      <TopBar hasRuns={hasRuns} />
      {hasRuns ? (
        <Workspace key={String(showsExamples)} />
      ) : (
        <main className="sheet sheet-alone">
          {fault ? (
            <EmptyState
              icon={TriangleAlert}
              title="The library could not be opened"
              actions={<Button onClick={() => showExamples(!showsExamples)}>Try the examples</Button>}
            >
              <p role="alert">{fault}</p>
            </EmptyState>
          ) : runCount === 0 ? (
            <FirstStart />
          ) : (
            <EmptyState title="Opening…" />
          )}
        </main>
      )}
      <StatusBar runs={runCount} />
      <DropZone />
      <Notices />
    </div>
  );
}

function Workspace() {
  const run = useView((state) => state.run);
  const view = useView((state) => state.view);
  const selection = useView((state) => state.selection);
  const isClaimed = useSlots((slots) => slots.detailClaims > 0);
  const [showsRuns, setShowsRuns] = useState(true);
  const detailWidth = useRef(innerWidth < 1200 ? 290 : 380);
  const { run: whole, call, event, finding, artifact, file } = selection;
  const hasDetail =
    run !== null &&
    !isAcrossRuns(view) &&
    [whole, call, event, finding, artifact, file].some((part) => part !== undefined);
  useFrameCommands([
    { title: "Hide or show the list of runs", keys: ["b"], group: "Runs", run: () => setShowsRuns(!showsRuns) },
  ]);

  return (
    <div className="workspace">
      <nav id="runs" aria-label="Runs" hidden={!showsRuns}>
        <Segmented
          label="Part of the library"
          value={libraryView(view)?.id ?? "conversation"}
          options={PARTS}
          onChange={(view) => go({ view, selection: {} })}
        />
        <Boundary>
          <RunList />
        </Boundary>
      </nav>
      <main className="sheet">
        <Group orientation="horizontal">
          <Panel id="centre" className="panel" minSize={400}>
            <Centre />
          </Panel>
          {(hasDetail || isClaimed) && (
            <>
              <Separator className="panel-edge" aria-label="Width of the detail" />
              <Panel
                id="side"
                className="panel"
                minSize={250}
                defaultSize={detailWidth.current}
                groupResizeBehavior="preserve-pixel-size"
                onResize={({ inPixels }) => {
                  detailWidth.current = inPixels;
                }}
              >
                {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
                <section tabIndex={0} id="detail" aria-label="Detail" data-scrolls>
                  <div ref={setDetailSlot} className="detail-slot" />
                  {hasDetail && !isClaimed && (
                    <Boundary resetOn={selection}>
                      <Detail runId={run} selection={selection} />
                    </Boundary>
                  )}
                </section>
              </Panel>
            </>
          )}
        </Group>
      </main>
    </div>
  );
}
