import type { ReactNode } from "react";
import { ApprovalsView } from "../approvals";
import { ArtifactsView } from "../artifacts";
import { ConversationView } from "../conversation/ConversationView";
import { EventsView } from "../events/EventsView";
import { GraphView } from "../graph";
import { OverviewView } from "../overview";
import { ReviewView } from "../review";
import type { ViewId } from "../state/view";
import { TimelineView } from "../timeline/TimelineView";

interface View {
  id: ViewId;
  title: string;
  /** It is about all the filtered runs, so no run's header or detail stands beside it. */
  acrossRuns?: boolean;
  /** It belongs to the library, so it is chosen above the runs, and not among a run's tabs. */
  ofLibrary?: boolean;
  /** Gives nothing if it needs a run and there is none. */
  render: (run: string | null) => ReactNode;
}

/** In the order of the tabs and of their keys. A view with a `key` starts afresh for each run. */
export const VIEWS: View[] = [
  {
    id: "conversation",
    title: "Conversation",
    render: (run) => run !== null && <ConversationView key={run} runId={run} />,
  },
  { id: "timeline", title: "Timeline", render: (run) => run !== null && <TimelineView key={run} runId={run} /> },
  { id: "events", title: "Events", render: (run) => <EventsView runId={run} /> },
  { id: "graph", title: "Graph", render: (run) => <GraphView key={run} runId={run} /> },
  { id: "approvals", title: "Approvals", render: (run) => run !== null && <ApprovalsView key={run} runId={run} /> },
  { id: "artifacts", title: "Artifacts", render: (run) => run !== null && <ArtifactsView key={run} runId={run} /> },
  { id: "overview", title: "Overview", acrossRuns: true, ofLibrary: true, render: () => <OverviewView /> },
  { id: "review", title: "Review", ofLibrary: true, render: (run) => <ReviewView runId={run} /> },
];

export const isAcrossRuns = (view: ViewId) => VIEWS.find(({ id }) => id === view)?.acrossRuns ?? view === "answer";

/** The view of the library that is shown, if any. */
export const libraryView = (view: ViewId) => VIEWS.find(({ id, ofLibrary }) => ofLibrary && id === view);
