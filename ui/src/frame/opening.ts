import { act, ask } from "../bridge/api";

export const openFiles = () => void act("library.open_files", {});
export const openFolder = () => void act("library.open_folder", {});
export const showExamples = (shown: boolean) => void ask("library.show_examples", { shown });
