import type { ReactNode } from "react";
import { type Side, SideHead } from "./Comparison";
import { Preview } from "./Preview";
import { useZoom, ZoomButtons, Zoomed } from "./zoom";

/** One artifact, or two with a sign between them and no difference to show. Pictures can be enlarged. */
export function Uncompared({ a, b, sign }: { a: Side; b?: Side | null; sign?: ReactNode }) {
  const hasPicture = [a, b].some((side) => side?.artifact.found.dimensions);
  const zoom = useZoom(hasPicture);
  function shown({ artifact }: Side) {
    const [width, height] = artifact.found.dimensions ?? [];
    const preview = <Preview artifact={artifact} />;
    return width && height ? (
      <Zoomed zoom={zoom} size={{ width, height }}>
        {preview}
      </Zoomed>
    ) : (
      preview
    );
  }
  return (
    <div className="artifact-alone">
      {b ? (
        <div className="artifact-stage">
          <SideHead {...a} />
          <span />
          <SideHead {...b} />
          {shown(a)}
          {sign}
          {shown(b)}
        </div>
      ) : (
        <>
          <SideHead {...a} />
          {shown(a)}
        </>
      )}
      {hasPicture && <ZoomButtons zoom={zoom} />}
    </div>
  );
}
