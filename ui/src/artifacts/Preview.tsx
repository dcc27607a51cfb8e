import { File, FileText, FolderSearch } from "lucide-react";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { act, useAnswer } from "../bridge/api";
import { Button } from "../components";
import { Markdown } from "../components/Markdown";
import { formatBytes, sentenceCase } from "../format";
import { notify } from "../state/notices";
import { go } from "../state/view";
import { fullName, STATES, StateChip } from "./marks";
import { pictureUrl, thumbnailUrl, useArtifact } from "./shown";

/** It fills a square of this side, or else its parent. */
export function Thumbnail({ artifact, size }: { artifact: ShownArtifact; size?: number }) {
  const { found } = artifact;
  const isText = /^text\/|json|xml/.test(found.media_type ?? "");
  const Icon = found.hash && !found.problem ? (isText ? FileText : File) : STATES[found.state].icon;
  return (
    <span className="artifact-thumbnail" style={size ? { width: size, height: size } : undefined}>
      {found.dimensions ? (
        <img src={thumbnailUrl(artifact)} alt="" loading="lazy" />
      ) : (
        <span className="artifact-no-picture">
          <Icon />
        </span>
      )}
    </span>
  );
}

/** The artifact itself: a picture, a text, its type and size, or why there is nothing to show. */
export function Preview({ artifact }: { artifact: ShownArtifact }) {
  const { found } = artifact;
  const hash = found.dimensions || found.problem ? null : found.hash;
  const { data: text, error, isLoading } = useAnswer("artifacts.text", hash ? { hash } : null);
  if (found.dimensions) {
    const [width, height] = found.dimensions;
    return (
      <div className="artifact-frame" style={frameOf({ width, height })}>
        <img src={pictureUrl(artifact)} alt={fullName(artifact)} />
      </div>
    );
  }
  if (isLoading) return null;
  if (text) {
    const isMarkdown = found.media_type === "text/markdown";
    return (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
      <div className={isMarkdown ? "artifact-text" : "artifact-text code"} tabIndex={0} data-scrolls>
        {isMarkdown ? <Markdown text={text.text} /> : text.text}
        {!text.text && <span className="muted">The file is empty.</span>}
        {text.cut && <span className="muted">{`\n… the start of ${formatBytes(found.size_bytes ?? 0)}`}</span>}
      </div>
    );
  }
  const Icon = hash ? File : STATES[found.state].icon;
  return (
    <div className="artifact-absent">
      <Icon />
      <b>{hash ? (found.media_type ?? "A file") : sentenceCase(found.state)}</b>
      <p>
        {error?.message ?? found.problem ?? (hash ? formatBytes(found.size_bytes ?? 0) : STATES[found.state].title)}
      </p>
      {!found.hash && <LocateFolder runId={artifact.row.run_id} />}
    </div>
  );
}

/** A picture that stood in a message or a result. An address from a log is shown, and never fetched. */
export function InlinePicture({ runId, reference }: { runId: string; reference: string }) {
  const artifact = useArtifact(runId, reference.startsWith("sha256:") ? reference : null);
  if (!artifact) return <p className="muted clip">[picture] {reference}</p>;
  return (
    <button
      type="button"
      className="artifact-inline"
      title="Show in Artifacts"
      onClick={() => go({ view: "artifacts", selection: { artifact: reference } })}
    >
      {artifact.found.dimensions ? <Preview artifact={artifact} /> : <StateChip state={artifact.row.state} />}
    </button>
  );
}

/** A box of this shape, as large as the room allows. */
export const frameOf = ({ width, height }: { width: number; height: number }) => ({
  aspectRatio: `${width} / ${height}`,
  width: `min(100%, calc(var(--picture-height) * ${width / height}))`,
});

export async function locateFolder(run_id: string) {
  const found = await act("artifacts.locate_folder", { run_id });
  if (found != null) notify(found ? `Found ${found} in that folder` : "That folder holds none of the missing files");
}

export function LocateFolder({ runId }: { runId: string }) {
  return (
    <Button small icon={FolderSearch} onClick={() => locateFolder(runId)}>
      Locate folder…
    </Button>
  );
}
