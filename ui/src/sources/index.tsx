import "./sources.css";

export { SourceSwitches } from "./SourceSwitches";
export { TranscriptOffer } from "./TranscriptOffer";
