/** The Artifacts view. */
export function ArtifactsView(_props: { runId: string }) {
  return null;
}

/** A small picture of an artifact, at most `size` pixels each way. */
export function ArtifactThumbnail(_props: { runId: string; artifactRef: string; size: number }) {
  return null;
}

/** An artifact in the detail panel, under a heading: its picture, name, hash, state and validations. */
export function ArtifactSummary(_props: { runId: string; artifactRef: string }) {
  return null;
}
