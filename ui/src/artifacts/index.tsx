import "./artifacts.css";

export { ArtifactSummary, ArtifactThumbnail } from "./ArtifactDetail";
export { ArtifactsView } from "./ArtifactsView";
