import { Fragment } from "react";
import type { Phrase } from "../bindings/Phrase";
import { showCall } from "../state/view";

export function Story({ phrases }: { phrases: Phrase[] | undefined }) {
  return (
    <p className="story">
      {phrases?.map(({ text, call }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a phrase is only its place in the story
        <Fragment key={index}>
          {call === null ? (
            text
          ) : (
            <button type="button" className="story-link" onClick={() => showCall(call)}>
              {text}
            </button>
          )}
        </Fragment>
      ))}
    </p>
  );
}
