import "./findings.css";

export { FindingCards } from "./FindingCards";
export { FindingChips } from "./FindingChips";
export { saveAsTest } from "./saveAsTest";
