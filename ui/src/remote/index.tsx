import "./remote.css";

import { CloudDownload } from "lucide-react";
import { create } from "zustand";
import { useLibrary } from "../bridge/watch";
import { useFrameCommands } from "../state/commands";
import { RemoteDialog } from "./RemoteDialog";

const useIsOpen = create(() => false);
const open = () => useIsOpen.setState(true, true);

/** The button in the status bar, with its dialog and its palette command. */
export function RemoteButton() {
  const isOpen = useIsOpen();
  // What is pulled goes to the library, which the examples hide.
  const showsExamples = useLibrary((library) => library.status?.shows_examples ?? false);
  useFrameCommands([{ title: "Pull from a remote store…", disabled: showsExamples, run: open }]);
  return (
    <>
      <button
        type="button"
        className="remote-button row"
        disabled={showsExamples}
        title={showsExamples ? "Leave the examples first" : "Pull traces from ClickHouse, Langfuse or Phoenix"}
        onClick={open}
      >
        <CloudDownload />
        Remote
      </button>
      {isOpen && <RemoteDialog onClose={() => useIsOpen.setState(false, true)} />}
    </>
  );
}
