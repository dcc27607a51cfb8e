import type { FindingCard } from "../bindings/FindingCard";
import { ask } from "../bridge/api";
import { notify, notifyError } from "../state/notices";
import { go, type Selection, viewState } from "../state/view";

let steps = Promise.resolve();

/** Steps wait in line, so that each of several quick key presses starts where the last one ended. */
function queue(run_id: string, find: (from: Selection) => Promise<Selection | undefined>) {
  const take = async () => {
    const selection = await find(viewState().selection);
    const { run, view } = viewState();
    // Other views hold the detail panel with content of their own.
    if (selection && run === run_id)
      go({
        view: view === "events" || view === "conversation" ? view : "timeline",
        selection,
        params: { category: null },
      });
  };
  steps = steps.then(take).catch(notifyError);
}

export const cardsRequest = (run_id: string, { finding, call, event, artifact }: Selection) => ({
  run_id,
  finding: finding ?? null,
  call: call ?? null,
  event: event ?? null,
  artifact: artifact ?? null,
});

/** The card whose evidence `v` steps through. */
export const followedCard = (cards: FindingCard[], { finding }: Selection) =>
  cards.find((card) => card.index === finding) ?? cards[0];

/** Goes to the next finding, or to the next with this title. */
export function stepToFinding(run_id: string, title: string | null, backwards = false) {
  queue(run_id, async (from) => {
    const place = await ask("checks.step", {
      run_id,
      from: from.finding ?? null,
      title,
      backwards,
    });
    if (!place) return void notify("This run has no findings");
    const { finding, call, event } = place;
    return call === null ? { finding, event } : { finding, call };
  });
}

export function stepToEvidence(run_id: string) {
  queue(run_id, async (from) => {
    const card = followedCard(await ask("checks.cards", cardsRequest(run_id, from)), from);
    const next = card && from.event ? card.evidence.indexOf(from.event) + 1 : 0;
    const event = card?.evidence[next % card.evidence.length];
    return card && { call: from.call, finding: card.index, event };
  });
}
