import { useState } from "react";
import type { PictureArea } from "../bindings/PictureArea";
import type { PictureDifference } from "../bindings/PictureDifference";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { fullName } from "./marks";
import { frameOf } from "./Preview";
import { maskUrl, pictureUrl } from "./shown";

type Which = "a" | "b";

interface Pair {
  a: ShownArtifact;
  b: ShownArtifact;
  difference: PictureDifference;
}

/** Positions an area in a box that shows `view`. */
function placed(area: PictureArea, view: PictureArea) {
  const percent = (length: number, whole: number) => `${(100 * length) / whole}%`;
  return {
    left: percent(area.x - view.x, view.width),
    top: percent(area.y - view.y, view.height),
    width: percent(area.width, view.width),
    height: percent(area.height, view.height),
  };
}

function Layer({ which, view, ...pair }: Pair & { which: Which; view: PictureArea }) {
  const artifact = pair[which];
  return <img src={pictureUrl(artifact)} alt={fullName(artifact)} style={placed(pair.difference[which], view)} />;
}

function Outlines({ which, difference, view }: { which: Which; difference: PictureDifference; view: PictureArea }) {
  return difference.regions.map((region) => (
    <i key={`${region.x} ${region.y}`} className="artifact-outline" data-side={which} style={placed(region, view)} />
  ));
}

/** One of the two pictures, with the regions that differ outlined once they are known. */
export function Outlined(props: { artifact: ShownArtifact; which: Which; difference?: PictureDifference }) {
  const { artifact, which, difference } = props;
  const [width, height] = artifact.found.dimensions ?? [1, 1];
  return (
    <div className="artifact-frame" style={frameOf({ width, height })}>
      <img src={pictureUrl(artifact)} alt={fullName(artifact)} />
      {difference && <Outlines which={which} difference={difference} view={difference[which]} />}
    </div>
  );
}

export function Swipe(pair: Pair) {
  const { frame } = pair.difference;
  const [at, setAt] = useState(50);
  return (
    <div className="artifact-frame artifact-swipe" style={frameOf(frame)}>
      <Layer {...pair} which="b" view={frame} />
      <div style={{ clipPath: `inset(0 ${100 - at}% 0 0)` }}>
        <Layer {...pair} which="a" view={frame} />
      </div>
      <input
        type="range"
        aria-label="Where the first picture gives way to the second"
        value={at}
        onChange={(event) => setAt(event.target.valueAsNumber)}
      />
      <i className="artifact-swipe-edge" style={{ left: `${at}%` }} />
    </div>
  );
}

export function ChangedPixels(pair: Pair) {
  const { frame } = pair.difference;
  return (
    <div className="artifact-frame" style={frameOf(frame)}>
      <div className="artifact-faded">
        <Layer {...pair} which="b" view={frame} />
      </div>
      <img src={maskUrl(pair.a, pair.b)} alt="The pixels that differ" />
      <Outlines which="b" difference={pair.difference} view={frame} />
    </div>
  );
}

const CLOSE_UP_SHAPE = 5 / 3;

/** A region of one picture, enlarged, with enough around it to tell what it is. */
export function CloseUp({ region, ...layer }: Pair & { which: Which; region: PictureArea }) {
  const least = layer.difference.frame.width / 6;
  const width = Math.max(least, 1.25 * region.width, 1.25 * region.height * CLOSE_UP_SHAPE);
  const height = width / CLOSE_UP_SHAPE;
  const view = { x: region.x + (region.width - width) / 2, y: region.y + (region.height - height) / 2, width, height };
  return (
    <div className="artifact-frame artifact-close-up" data-side={layer.which} style={{ aspectRatio: CLOSE_UP_SHAPE }}>
      <Layer {...layer} view={view} />
    </div>
  );
}
