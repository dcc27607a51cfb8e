import "./detail.css";
import { Diamond, OctagonAlert } from "lucide-react";
import { ArtifactSummary } from "../artifacts";
import { DetailHead, Section } from "../components";
import { FindingCards } from "../findings";
import { shortRef } from "../format";
import type { Selection } from "../state/view";
import { CallDetail } from "./CallDetail";
import { ChangesDetail } from "./ChangesDetail";
import { EventDetail } from "./EventDetail";
import { RunDetail } from "./RunDetail";

/** The narrowest thing that is selected. */
export function Detail({ runId, selection }: { runId: string; selection: Selection }) {
  const { event, call, artifact } = selection;
  const findings = <FindingCards runId={runId} selection={selection} />;
  if (event !== undefined) return <EventDetail key={runId} runId={runId} event={event} findings={findings} />;
  if (selection.file !== undefined) return <ChangesDetail key={runId} {...{ runId, selection, findings }} />;
  if (call !== undefined) return <CallDetail key={runId} runId={runId} call={call} findings={findings} />;
  if (selection.run) return <RunDetail key={runId} runId={runId} />;
  if (artifact !== undefined) {
    return (
      <>
        <DetailHead icon={<Diamond />} kind="Artifact" title={shortRef(artifact)} />
        {findings}
        <Section>
          <ArtifactSummary runId={runId} artifactRef={artifact} />
        </Section>
      </>
    );
  }
  return (
    <>
      <DetailHead icon={<OctagonAlert />} kind="Finding" title="About the whole run" />
      {findings}
    </>
  );
}
