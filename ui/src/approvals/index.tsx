import { ChevronLeft, ChevronRight, UserRound } from "lucide-react";
import { useRef, useState } from "react";
import { LookupButton } from "../artifacts/Lookup";
import type { CallId } from "../bindings/CallId";
import type { Verdict } from "../bindings/Verdict";
import { useAnswer } from "../bridge/api";
import { Button, DetailPanel, EmptyState, Failure, Segmented, Toolbar } from "../components";
import { formatCount, sentenceCase } from "../format";
import { useCommands } from "../state/commands";
import { select, useView } from "../state/view";
import { ApprovalDetail } from "./ApprovalDetail";
import { FullCard } from "./FullCard";
import { LoginCard, SmallCard, Versions } from "./smallCards";
import "./approvals.css";

/** One approval in full, and a small card for each of the others. */
export function ApprovalsView({ runId }: { runId: string }) {
  const selected = useView((state) => state.selection.call);
  const isEventSelected = useView(({ selection }) => selection.event !== undefined && selection.finding === undefined);
  const [verdict, setVerdict] = useState<Verdict | "all">("all");
  const [browsed, setBrowsed] = useState<CallId>();
  const view = useRef<HTMLDivElement>(null);
  const {
    data: page,
    error,
    isPlaceholderData,
  } = useAnswer(
    "artifacts.approvals",
    {
      run_id: runId,
      // Whatever is selected must be found, whichever verdict it has.
      verdict: verdict === "all" || selected !== undefined ? null : verdict,
      wanted: [selected, browsed].filter((call) => call !== undefined),
    },
    { keep: true },
  );
  const card = page?.cards[page.shown];
  // The card stays when the selection moves on to something that is no approval.
  if (card && !isPlaceholderData && selected !== undefined && browsed !== card.call) setBrowsed(card.call);

  function show(call: CallId | null | undefined) {
    if (call == null) return;
    setBrowsed(call);
    if (selected !== undefined) select({ call }, { replace: true });
    view.current?.scrollTo({ top: 0 });
  }
  const step = (by: 1 | -1) => page && show(page.cards[page.shown + by]?.call ?? (by > 0 ? page.after : page.before));
  const command = { group: "Approvals", disabled: !card };
  useCommands([
    { ...command, title: "Next approval", keys: ["j", "ArrowRight"], run: () => step(1) },
    { ...command, title: "Previous approval", keys: ["k", "ArrowLeft"], run: () => step(-1) },
    { ...command, title: "Show the scope and evidence", keys: ["Enter"], run: () => select({ call: card?.call }) },
  ]);

  if (error) return <Failure error={error} />;
  if (!page) return null;
  if (page.verdicts.length === 0 && page.logins.length === 0) {
    return (
      <EmptyState icon={UserRound} title="This run asked for no approval" actions={<LookupButton />}>
        A framework's pauses show here by themselves. In your own log, write <code>approval.requested</code> and{" "}
        <code>approval.decided</code> with the hash of what is being approved, and Rastro checks it against what went
        out.
      </EmptyState>
    );
  }
  return (
    <div ref={view} className="artifact-view approval-view">
      <Toolbar>
        {page.verdicts.length > 1 && selected === undefined && (
          <Segmented<Verdict | "all">
            label="Verdict"
            value={verdict}
            options={[
              { value: "all", label: "All" },
              ...page.verdicts.map(([value, count]) => ({ value, label: `${sentenceCase(value)} ${count}` })),
            ]}
            onChange={setVerdict}
          />
        )}
        <LookupButton iconOnly={page.verdicts.length > 1 || selected !== undefined} />
      </Toolbar>
      {card && <FullCard card={card} place={`Approval ${page.start + page.shown + 1} of ${formatCount(page.total)}`} />}
      <div className="approval-others">
        {card && card.versions.length > 1 && <Versions card={card} />}
        {page.cards.map(
          (other) => other !== card && <SmallCard key={other.call} card={other} onShow={() => show(other.call)} />,
        )}
        {page.logins.map((login) => (
          <LoginCard key={login.call} login={login} />
        ))}
      </div>
      {page.total > page.cards.length && (
        <div className="row">
          <Button icon={ChevronLeft} disabled={page.before === null} onClick={() => show(page.before)}>
            Previous
          </Button>
          <Button icon={ChevronRight} disabled={page.after === null} onClick={() => show(page.after)}>
            More approvals
          </Button>
        </div>
      )}
      {card && selected === card.call && !isEventSelected && (
        <DetailPanel>
          <ApprovalDetail card={card} />
        </DetailPanel>
      )}
    </div>
  );
}
