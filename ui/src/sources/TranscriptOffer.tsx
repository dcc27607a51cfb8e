import { act, useAnswer } from "../bridge/api";
import { Button } from "../components";

const answer = (accepted: boolean) => void act("sources.answer_offer", { accepted });

/** The offer to add the logs of the coding agents on this machine, on the first start. */
export function TranscriptOffer() {
  const { data: folders } = useAnswer("sources.offer", {});
  if (!folders?.length) return null;
  return (
    <section className="card sources-offer" aria-labelledby="sources-offer-title">
      <div className="stack">
        <h2 id="sources-offer-title">Add your coding agents’ transcripts?</h2>
        <ul className="mono">
          {folders.map((folder) => (
            <li key={folder}>{folder}</li>
          ))}
        </ul>
        <p className="muted">They are read only if you say yes, and never changed.</p>
      </div>
      <div className="row">
        <Button variant="quiet" onClick={() => answer(false)}>
          No, thanks
        </Button>
        <Button onClick={() => answer(true)}>Add them</Button>
      </div>
    </section>
  );
}
