import type { FindingCard } from "../bindings/FindingCard";
import { act, useAnswer } from "../bridge/api";
import { SEVERITIES } from "../components";
import { Evidence } from "../detail/Evidence";
import { plural } from "../format";
import { notify } from "../state/notices";
import { type Selection, select } from "../state/view";
import { ClaimBesideCheck } from "./ClaimBesideCheck";
import { ShowElsewhere } from "./ShowElsewhere";
import { cardsRequest, followedCard } from "./steps";

/** The findings that concern the selection, at the top of the detail panel. */
export function FindingCards({ runId, selection }: { runId: string; selection: Selection }) {
  const cards = useAnswer("checks.cards", cardsRequest(runId, selection), { keep: true }).data ?? [];
  const open = cards.find((card) => card.index === selection.finding);
  const followed = followedCard(cards, selection);

  async function dismiss(card: FindingCard, name: string) {
    if ((await act("checks.dismiss", { run_id: runId, finding: name, dismissed: true })) === undefined) return;
    select({ ...selection, finding: undefined }, { replace: true });
    notify(`“${card.title}” is dismissed for this run. The menu in its header restores it.`);
  }

  if (cards.length === 0) return null;
  return (
    <div className="finding-cards stack">
      {cards.map((card) => {
        const { icon: Icon, tone } = SEVERITIES[card.severity];
        const { name } = card;
        return (
          <article key={card.index} className="finding" data-tone={tone} aria-label={card.title}>
            <div className="finding-head row">
              <Icon />
              <b>{card.title}</b>
              <span className="push small num">
                {card.severity} · {card.certainty}
              </span>
            </div>
            <p>{card.message}</p>
            {card.claim !== null && <ClaimBesideCheck claim={card.claim} check={card.check} />}
            <div className="finding-foot row small">
              <button
                type="button"
                aria-expanded={card === open}
                onClick={() =>
                  select({ ...selection, finding: card === open ? undefined : card.index }, { replace: true })
                }
              >
                Evidence: {plural(card.evidence.length, "event")}
              </button>
              {card === followed && <kbd title="Press v for each in turn">v</kbd>}
              <ShowElsewhere runId={runId} selection={{ ...selection, finding: card.index }} />
              {name !== null && (
                <button type="button" className="push" onClick={() => dismiss(card, name)}>
                  Dismiss
                </button>
              )}
            </div>
            {card === open && (
              <div className="finding-evidence">
                <Evidence runId={runId} events={card.evidence} />
              </div>
            )}
          </article>
        );
      })}
    </div>
  );
}
