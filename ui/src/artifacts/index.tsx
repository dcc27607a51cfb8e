import "./artifacts.css";
import "./comparison.css";

export { ArtifactSummary, ArtifactThumbnail } from "./ArtifactDetail";
export { ArtifactsView } from "./ArtifactsView";
