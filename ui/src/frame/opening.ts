import { library } from "../bridge/library";

export const openFiles = () => void library.act({ op: "open_files" });
export const openFolder = () => void library.act({ op: "open_folder" });
export const showExamples = (shown: boolean) => void library.ask({ op: "show_examples", shown });
