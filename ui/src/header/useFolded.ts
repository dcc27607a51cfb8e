import { useSyncExternalStore } from "react";
import { useCommands } from "../state/commands";
import { useParam, useView } from "../state/view";

const lowWindow = matchMedia("(max-height: 759px)");

function onResize(notify: () => void) {
  lowWindow.addEventListener("change", notify);
  return () => lowWindow.removeEventListener("change", notify);
}

/** Whether the summary of a run is folded away. Until the user says, it is in a low window, past the views that open first. */
export function useFolded() {
  const isLow = useSyncExternalStore(onResize, () => lowWindow.matches);
  const opensFirst = useView(({ view }) => view === "conversation" || view === "timeline");
  const [isFolded, setFolded] = useParam<boolean>("summaryFolded", isLow && !opensFirst);
  const [title, toggle] = [isFolded ? "Show the summary" : "Hide the summary", () => setFolded(!isFolded)];
  useCommands([{ title, run: toggle }]);
  return { isFolded, title, toggle };
}
