import type { MouseEvent } from "react";

/** For a button that means something else once it is clicked, so that a double click does not do that too. */
export const onFirstClick = (run: () => unknown) => (event: MouseEvent) => {
  if (event.detail < 2) run();
};
