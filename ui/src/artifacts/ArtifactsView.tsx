import { ChevronLeft, ChevronRight, Diamond, PanelRight, Pin, PinOff } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { useAnswer } from "../bridge/api";
import { Button, DetailPanel, EmptyState, Facts, Failure, Toolbar } from "../components";
import { formatBytes, formatCount, plural } from "../format";
import { useCommands } from "../state/commands";
import { select, useView } from "../state/view";
import { ArtifactDetail, Marks } from "./ArtifactDetail";
import { Comparison, type Side } from "./Comparison";
import { LookupButton } from "./Lookup";
import { digits, formatSize, fullName, STANDINGS, versionName } from "./marks";
import { LocateFolder, locateFolder, Thumbnail } from "./Preview";
import { useArtifact } from "./shown";
import { Uncompared } from "./Uncompared";

export function ArtifactsView({ runId }: { runId: string }) {
  const selected = useView((state) => state.selection.artifact);
  const [browsed, setBrowsed] = useState(selected);
  if (selected !== undefined && selected !== browsed) setBrowsed(selected);
  const [pinned, setPinned] = useState<string | null>(null);
  const { data: page, error } = useAnswer(
    "artifacts.artifacts",
    { run_id: runId, shown: browsed ?? null },
    { keep: true },
  );
  const shown = page?.artifacts[page.shown];
  const reference = shown?.row.artifact_ref;
  const base = useArtifact(runId, pinned && pinned !== reference ? pinned : (shown?.previous ?? null));

  function show(artifact: string | null | undefined) {
    if (!artifact) return;
    setBrowsed(artifact);
    if (selected) select({ artifact }, { replace: true });
  }
  const step = (by: 1 | -1) =>
    page && show(page.artifacts[page.shown + by]?.row.artifact_ref ?? (by > 0 ? page.after : page.before));
  const togglePin = () => setPinned(pinned === reference ? null : (reference ?? null));
  const showDetail = () => select({ artifact: reference });
  const command = { group: "Artifacts", disabled: !shown };
  useCommands([
    { ...command, title: "Next artifact", keys: ["j", "ArrowRight"], run: () => step(1) },
    { ...command, title: "Previous artifact", keys: ["k", "ArrowLeft"], run: () => step(-1) },
    { ...command, title: "Compare others with this artifact", keys: ["c"], run: togglePin },
    { ...command, title: "Show the artifact's detail", keys: ["Enter"], run: showDetail },
    { ...command, title: "Locate folder…", run: () => locateFolder(runId) },
  ]);

  if (error) return <Failure error={error} />;
  if (!page) return null;
  if (!shown) {
    return (
      <EmptyState icon={Diamond} title="This run made no artifacts" actions={<LookupButton />}>
        Log an <code>artifact.created</code> event with the hash of each file that the agent makes, and its versions
        appear here.
      </EmptyState>
    );
  }
  const facts = (
    <>
      <Facts
        facts={{
          Size: formatSize(shown.found.dimensions),
          Bytes: shown.found.size_bytes !== null && formatBytes(shown.found.size_bytes),
          "Made by": shown.made_by,
        }}
      />
      <div className="artifact-actions stack">
        {page.total > 1 && (
          <Button icon={pinned === reference ? PinOff : Pin} onClick={togglePin}>
            {pinned === reference ? "Unpin" : "Compare others with this"}
          </Button>
        )}
        <Button icon={PanelRight} onClick={showDetail}>
          Detail
        </Button>
      </div>
    </>
  );
  return (
    <div className="artifact-view">
      <Toolbar>
        <LookupButton iconOnly={selected !== undefined} />
      </Toolbar>
      <section className="card artifact-shelf" aria-label="Artifacts">
        <div className="row">
          <h2>{plural(page.total, "artifact")}</h2>
          {page.lost > 0 && <span className="text-warning">{formatCount(page.lost)} not found</span>}
          {page.lost > 0 && <LocateFolder runId={runId} />}
          <span className="push muted clip">{pinned && "Choose another to compare with the pinned one"}</span>
          {page.total > page.artifacts.length && (
            <>
              <span className="muted num">
                {formatCount(page.start + 1)}–{formatCount(page.start + page.artifacts.length)}
              </span>
              <Button icon={ChevronLeft} label="Earlier" disabled={!page.before} onClick={() => show(page.before)} />
              <Button icon={ChevronRight} label="Later" disabled={!page.after} onClick={() => show(page.after)} />
            </>
          )}
        </div>
        <div className="artifact-tiles">
          {page.artifacts.map((artifact) => (
            <Tile
              key={artifact.row.artifact_ref}
              artifact={artifact}
              isShown={artifact === shown}
              isPinned={artifact.row.artifact_ref === pinned}
              onClick={() => (artifact === shown ? showDetail() : show(artifact.row.artifact_ref))}
            />
          ))}
        </div>
      </section>
      <section className="card artifact-shown" aria-label={fullName(shown)}>
        <h2 className="clip">
          {fullName(shown)}
          {base && <span className="muted"> against {fullName(base)}</span>}
        </h2>
        {base ? (
          <Comparison a={sideOf(base)} b={sideOf(shown)}>
            {facts}
          </Comparison>
        ) : (
          <div className="artifact-comparison">
            <Uncompared key={reference} a={sideOf(shown)} />
            <div className="artifact-aside">{facts}</div>
          </div>
        )}
      </section>
      {selected === reference && (
        <DetailPanel>
          <ArtifactDetail artifact={shown} />
        </DetailPanel>
      )}
    </div>
  );
}

function sideOf(artifact: ShownArtifact): Side {
  const { word, ...look } = STANDINGS[artifact.standing];
  return { artifact, role: word, ...look };
}

function Tile(props: { artifact: ShownArtifact; isShown: boolean; isPinned: boolean; onClick: () => void }) {
  const { artifact, isShown, isPinned, onClick } = props;
  const tile = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const shelf = tile.current?.parentElement;
    if (!isShown || !shelf) return;
    // It fires at once, and again when the detail panel narrows the shelf.
    const observer = new ResizeObserver(() => tile.current?.scrollIntoView({ block: "nearest", inline: "nearest" }));
    observer.observe(shelf);
    return () => observer.disconnect();
  }, [isShown]);
  return (
    <button
      ref={tile}
      type="button"
      className="artifact-tile"
      aria-pressed={isShown}
      data-derived={(artifact.version ?? 1) > 1 || undefined}
      title={artifact.row.path ?? undefined}
      onClick={onClick}
    >
      <Thumbnail artifact={artifact} size={84} />
      <span className="stack">
        <span className="row">
          <b className={artifact.version ? undefined : "clip"}>{versionName(artifact)}</b>
          <span className="clip muted">{artifact.version && (artifact.name ?? digits(artifact))}</span>
          {isPinned && <Pin className="link" role="img" aria-label="pinned" />}
        </span>
        <Marks artifact={artifact} />
      </span>
    </button>
  );
}
