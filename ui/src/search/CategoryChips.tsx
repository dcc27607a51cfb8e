import { CircleX } from "lucide-react";
import type { Category } from "../bindings/Category";
import { useAnswer } from "../bridge/api";
import { KindIcon } from "../components";
import { formatCompact, formatCount, sentenceCase } from "../format";
import { go, useView, viewState } from "../state/view";

export const useCategory = () => useView((state) => (state.params.category ?? null) as Category | null);

/** Narrows the timeline or the events to a category, going to the timeline if neither is shown. */
export function showCategory(category: Category | null) {
  go({ view: viewState().view === "events" ? "events" : "timeline", params: { category } });
}

export function CategoryChips() {
  const run_id = useView((state) => state.run);
  const chosen = useCategory();
  const { data } = useAnswer("run.categories", run_id === null ? null : { run_id }, {
    keep: true,
  });
  // Only conversations have a user's turns.
  const shown = data?.filter(([category, count]) => category !== "user" || count > 0 || category === chosen);
  return (
    <fieldset className="categories" aria-label="Show only">
      {shown?.map(([category, count]) => (
        <button
          key={category}
          type="button"
          className="category"
          aria-pressed={category === chosen}
          data-empty={count === 0 || undefined}
          title={`${sentenceCase(category)} ${formatCount(count)}`}
          aria-label={`${sentenceCase(category)} ${formatCompact(count)}`}
          onClick={() => showCategory(category === chosen ? null : category)}
        >
          {category === "failed" ? <CircleX className="icon-error" /> : <KindIcon kind={category} />}
          <span>{sentenceCase(category)}</span> <b className="num">{formatCompact(count)}</b>
        </button>
      ))}
    </fieldset>
  );
}
