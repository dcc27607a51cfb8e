import { convertFileSrc } from "@tauri-apps/api/core";
import type { ShownArtifact } from "../bindings/ShownArtifact";
import { useAnswer } from "../bridge/api";

export const useArtifact = (run_id: string, artifact_ref: string | null) =>
  useAnswer("artifacts.artifact", artifact_ref ? { run_id, artifact_ref } : null).data;

/** Larger pictures are shrunk by the engine, so that the page never has to decode a hundred megapixels. */
const LARGEST_SIDE = 4096;

const address = (hash: string | null, query = "") => `${convertFileSrc(hash ?? "", "artifact")}${query}`;

export const thumbnailUrl = ({ found }: ShownArtifact) => address(found.hash, "?size=small");

export const pictureUrl = ({ found }: ShownArtifact) =>
  address(found.hash, Math.max(...(found.dimensions ?? [])) > LARGEST_SIDE ? "?size=large" : "");

export const maskUrl = (a: ShownArtifact, b: ShownArtifact) => address(a.found.hash, `?against=${b.found.hash}`);
