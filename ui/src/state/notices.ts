import { create } from "zustand";

export interface Notice {
  id: number;
  text: string;
  isError: boolean;
}

const SHOWN_MS = 4000;
const MOST_SHOWN = 3;
let lastId = 0;

export const useNotices = create<Notice[]>(() => []);

export function dismissNotice(id: number) {
  useNotices.setState((notices) => notices.filter((notice) => notice.id !== id), true);
}

function show(text: string, isError: boolean) {
  const notice = { id: ++lastId, text, isError };
  useNotices.setState((shown) => [...shown.filter((other) => other.text !== text), notice].slice(-MOST_SHOWN), true);
  return notice.id;
}

/** Says briefly that something was done. */
export function notify(text: string) {
  const id = show(text, false);
  setTimeout(() => dismissNotice(id), SHOWN_MS);
}

/** Says something that must not be missed, such as that runs were deleted. */
export function notifyUntilDismissed(text: string) {
  show(text, false);
}

/** Shows an error until it is dismissed. Cancelling is no error. */
export function notifyError(error: unknown) {
  const { code, message } = Object(error);
  if (code !== "cancelled") show(String(message ?? error), true);
}

export async function copy(text: string | Promise<string>) {
  try {
    // WebKit allows a write only during the click, so a text that is still on its way is promised to it.
    const blob = Promise.resolve(text).then((ready) => new Blob([ready], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    notify("Copied");
  } catch (error) {
    notifyError(error);
  }
}
