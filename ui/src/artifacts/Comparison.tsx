import { ChevronRight, EqualNot, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { PictureDifference } from "../bindings/PictureDifference";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import type { TextDifference } from "../bindings/TextDifference";
import { useAnswer } from "../bridge/api";
import { Button, Chip, Segmented, type Tone } from "../components";
import { formatPercent, plural } from "../format";
import { useCommands } from "../state/commands";
import { useParam } from "../state/view";
import { Hash, versionName } from "./marks";
import { frameOf, Preview } from "./Preview";
import { ChangedPixels, CloseUp, Outlined, Swipe } from "./pictures";
import { useZoom, ZoomButtons, Zoomed } from "./zoom";

/** An artifact, and what it is in this comparison: `Approved`, `Published`. */
export interface Side {
  artifact: ShownArtifact;
  role: string;
  tone?: Tone;
  icon?: LucideIcon;
}

type Mode = "sides" | "swipe" | "difference";
const MODES: Record<Mode, string> = { sides: "Side by side", swipe: "Swipe", difference: "Difference" };

export function SideHead({ artifact, role, tone, icon }: Side) {
  const [width, height] = artifact.found.dimensions ?? [];
  return (
    <div className="artifact-side-head row" style={width && height ? { width: frameOf({ width, height }).width } : {}}>
      <Chip tone={tone} icon={icon}>
        {role}
        {artifact.version && ` · v${artifact.version}`}
      </Chip>
      {artifact.row.by_path ? (
        <span className="mono soft clip">{artifact.name}</span>
      ) : (
        <Hash reference={artifact.row.artifact_ref} tone={tone} />
      )}
    </div>
  );
}

/** Two artifacts and how they differ. The children go under the summary of that. */
export function Comparison({ a, b, children }: { a: Side; b: Side; children?: ReactNode }) {
  const [first, second] = [a.artifact.found, b.artifact.found];
  const { data, error, isLoading } = useAnswer(
    "artifacts.difference",
    first.hash && second.hash && !first.problem && !second.problem ? { a: first.hash, b: second.hash } : null,
  );
  const pictures = data?.kind === "pictures" ? data : undefined;
  const texts = data?.kind === "texts" ? data : undefined;
  const modes: Mode[] = texts
    ? ["sides", "difference"]
    : first.dimensions && second.dimensions
      ? ["sides", "swipe", "difference"]
      : [];
  const [chosen, setMode] = useParam<Mode>(texts ? "textMode" : "pictureMode", texts ? "difference" : "sides");
  const mode = pictures || texts ? chosen : "sides";
  const nextMode = () => setMode(modes[(modes.indexOf(mode) + 1) % modes.length] ?? "sides");
  useCommands([
    { title: "Compare another way", keys: ["m"], group: "Artifacts", disabled: !modes.length, run: nextMode },
  ]);

  const canZoom = Boolean(first.dimensions && second.dimensions) && mode !== "swipe";
  const zoom = useZoom(canZoom);
  function side(which: "a" | "b", { artifact }: Side) {
    const [width, height] = artifact.found.dimensions ?? [];
    if (!width || !height) return <Preview artifact={artifact} />;
    return (
      <Zoomed zoom={zoom} size={{ width, height }}>
        <Outlined artifact={artifact} which={which} difference={pictures} />
      </Zoomed>
    );
  }
  const pair = pictures && { a: a.artifact, b: b.artifact, difference: pictures };
  return (
    <div className="artifact-comparison">
      <div className="artifact-stage">
        <SideHead {...a} />
        <span />
        <SideHead {...b} />
        {mode === "sides" ? (
          <>
            {side("a", a)}
            <EqualNot className={`artifact-unequal icon-${b.tone ?? "neutral"}`} role="img" aria-label="differs from" />
            {side("b", b)}
          </>
        ) : (
          <div className="artifact-both">
            {texts && <Lines difference={texts} />}
            {pair && mode === "swipe" && <Swipe {...pair} />}
            {pair && mode === "difference" && (
              <Zoomed zoom={zoom} size={pair.difference.frame}>
                <ChangedPixels {...pair} />
              </Zoomed>
            )}
          </div>
        )}
      </div>
      <div className="artifact-aside">
        {modes.length > 0 && (
          <Segmented
            label="Way to compare"
            value={mode}
            options={modes.map((value) => ({ value, label: MODES[value] }))}
            onChange={setMode}
          />
        )}
        {canZoom && <ZoomButtons zoom={zoom} />}
        {isLoading && <p className="muted">Comparing…</p>}
        {error && <p className="text-error">{error.message}</p>}
        {pictures && <Regions key={`${first.hash} ${second.hash}`} a={a} b={b} difference={pictures} />}
        {texts && (
          <h3 className="artifact-summary">
            {texts.hunks.length ? `${plural(texts.removed, "line")} removed, ${texts.added} added` : "No line differs"}
          </h3>
        )}
        {children}
      </div>
    </div>
  );
}

function Regions({ a, b, difference }: { a: Side; b: Side; difference: PictureDifference }) {
  const { regions, region_count, changed_share, identical } = difference;
  const [shown, setShown] = useState(0);
  const region = regions[shown];
  if (!region) {
    return (
      <div>
        <h3 className="artifact-summary">{identical ? "No pixel differs" : "No visible difference"}</h3>
        <p className="muted">
          The files differ in {identical ? "encoding or metadata" : "size, compression or faint shades"}.
        </p>
      </div>
    );
  }
  const share = formatPercent(changed_share);
  return (
    <>
      <div className="row">
        <div>
          <h3 className="artifact-summary">{plural(region_count, "region differs", "regions differ")}</h3>
          <p className="muted">
            {Math.round(region.width)} × {Math.round(region.height)} px · {share} of all pixels
          </p>
        </div>
        {regions.length > 1 && (
          <Button
            className="push"
            icon={ChevronRight}
            label={`Next region (this is ${shown + 1})`}
            onClick={() => setShown((shown + 1) % regions.length)}
          />
        )}
      </div>
      <div className="artifact-close-ups">
        {(["a", "b"] as const).map((which) => (
          <div key={which}>
            <span className={`small text-${{ a, b }[which].tone}`}>
              {a.role === b.role ? versionName({ a, b }[which].artifact) : { a, b }[which].role}
            </span>
            <CloseUp a={a.artifact} b={b.artifact} difference={difference} which={which} region={region} />
          </div>
        ))}
      </div>
    </>
  );
}

function Lines({ difference }: { difference: TextDifference }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <div className="artifact-text artifact-lines code" tabIndex={0} data-scrolls>
      {difference.hunks.map((lines) => (
        <div key={`${lines[0]?.a} ${lines[0]?.b}`}>
          {lines.map(({ a, b, text }) => (
            <div key={`${a} ${b}`} data-change={a === null ? "added" : b === null ? "removed" : undefined}>
              <span className="artifact-line-mark">{a}</span>
              <span className="artifact-line-mark">{b}</span>
              <span className="artifact-line-mark">{a === null ? "+" : b === null ? "−" : ""}</span>
              {text}
            </div>
          ))}
        </div>
      ))}
      {difference.hunks.length === 0 && (
        <p className="muted">The files differ only in their line endings or encoding.</p>
      )}
      {difference.cut && <p className="muted">The texts are long, so this is not the whole difference.</p>}
    </div>
  );
}
