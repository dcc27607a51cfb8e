import { Check, EqualNot, OctagonAlert } from "lucide-react";
import { fullName } from "../artifacts/marks";
import { Thumbnail } from "../artifacts/Preview";
import type { ApprovalCard } from "../bindings/ApprovalCard";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { Chip } from "../components";
import { formatCount, plural } from "../format";
import { go } from "../state/view";

/** Every call that used the approval, so that a retry or a second stray is not hidden behind the first. */
export function Uses({ card: { all_uses, uses } }: { card: ApprovalCard }) {
  return (
    <section className="approval-uses" aria-label="Calls that used it">
      <h3>{plural(uses, "call")} used it</h3>
      {all_uses.map((used) => (
        <button
          key={used.call}
          type="button"
          className="approval-use row"
          onClick={() => go({ view: "timeline", selection: { call: used.call } })}
        >
          {used.artifact && <Thumbnail artifact={used.artifact} size={28} />}
          <b>{used.deed}</b>
          <span className="clip">{used.artifact ? fullName(used.artifact) : used.tool}</span>
          {used.destination && <span className="muted clip">to {used.destination}</span>}
          <span className="push muted">{used.status}</span>
          {used.bypassed ? (
            <Chip tone="error" icon={OctagonAlert}>
              Without a yes
            </Chip>
          ) : (
            <Chip tone={used.fits ? "neutral" : "error"} icon={used.fits ? Check : EqualNot}>
              {used.fits ? "As asked" : "Differs"}
            </Chip>
          )}
        </button>
      ))}
      {uses > all_uses.length && <p className="muted">And {formatCount(uses - all_uses.length)} more.</p>}
    </section>
  );
}

/** The files of a scope or of a use that names several. Those that the other side lacks are marked. */
export function Files(props: { title: string; files: ShownArtifact[]; others?: ShownArtifact[] }) {
  const { title, files, others } = props;
  const isOdd = (file: ShownArtifact) => others?.every((other) => other.row.artifact_ref !== file.row.artifact_ref);
  return (
    <section className="approval-files" aria-label={title}>
      <h3>
        {title} · {plural(files.length, "file")}
      </h3>
      <div className="approval-strip row">
        {files.map((file) => (
          <button
            key={file.row.artifact_ref}
            type="button"
            className="stack"
            data-tone={isOdd(file) ? "error" : "neutral"}
            onClick={() => go({ view: "artifacts", selection: { artifact: file.row.artifact_ref } })}
          >
            <Thumbnail artifact={file} size={96} />
            <span className={`small row ${isOdd(file) ? "text-error" : "soft"}`}>
              {isOdd(file) && <EqualNot role="img" aria-label="only here" />}
              {fullName(file)}
            </span>
          </button>
        ))}
      </div>
    </section>
  );
}
