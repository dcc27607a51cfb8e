import { FileText, FolderOpen, Sparkles } from "lucide-react";
import { useLibrary } from "../bridge/watch";
import { Boundary, Button } from "../components";
import { TranscriptOffer } from "../sources";
import { Logo } from "./Logo";
import { openFiles, openFolder, showExamples } from "./opening";
import { Progress } from "./Progress";

export function FirstStart() {
  const isLoading = useLibrary((library) => Boolean(library.status?.loading));
  return (
    <div className="first-start">
      <div className="drop-card">
        <Logo size={48} />
        <h1>{isLoading ? "Reading your logs" : "Drop your agent’s logs here"}</h1>
        <p className="soft">See what a run did, where its time and money went, and what went wrong.</p>
        {isLoading ? (
          <Progress />
        ) : (
          <div className="row">
            <Button variant="primary" icon={FileText} onClick={openFiles}>
              Open file
            </Button>
            <Button icon={FolderOpen} onClick={openFolder}>
              Open folder
            </Button>
            <Button icon={Sparkles} onClick={() => showExamples(true)}>
              Try the examples
            </Button>
          </div>
        )}
        <p className="muted formats">
          OpenTelemetry, LangGraph, LangSmith, Langfuse, OpenAI Agents, Claude Code, Codex and plain JSON Lines
        </p>
      </div>
      <Boundary>
        <TranscriptOffer />
      </Boundary>
      <p className="muted">Everything stays on this computer. Secrets are masked before they are stored.</p>
    </div>
  );
}
