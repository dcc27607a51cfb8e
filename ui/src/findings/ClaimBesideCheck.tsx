import type { FailedCheck } from "../bindings/FailedCheck";

/** The answer's sentence, and under it what the run's own check showed. */
export function ClaimBesideCheck({ claim, check }: { claim: string; check: FailedCheck | null }) {
  return (
    <dl className="finding-claim">
      <dt className="small muted">Said</dt>
      <dd>“{claim}”</dd>
      <dt className="small muted">Ran</dt>
      <dd>
        {check ? (
          <>
            <code>{check.command}</code>
            <samp className="mono small">{check.summary ?? "failed"}</samp>
          </>
        ) : (
          "No test"
        )}
      </dd>
    </dl>
  );
}
