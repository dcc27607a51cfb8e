import { ask, useAnswer } from "../bridge/api";
import "./search.css";
import { Search, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Suggestion } from "../bindings/Suggestion";
import { Button } from "../components";
import { followFilter, search } from "../runs/list";
import { useFrameCommands } from "../state/commands";
import { go, useView } from "../state/view";
import { wordAt } from "./word";

const PAUSE_MS = 160;

export function SearchBox() {
  const applied = useView((state) => state.filter);
  const run_id = useView((state) => state.run);
  const input = useRef<HTMLInputElement>(null);
  // What is typed stands only for as long as the filter that it was typed over, or became.
  const [draft, setDraft] = useState({ over: applied, text: applied, caret: 0 });
  const { text, caret } = draft.over === applied ? draft : { text: applied, caret: applied.length };
  const [isOpen, setOpen] = useState(false);
  const [chosen, setChosen] = useState(-1);
  const leftStep = useRef(false);
  useFrameCommands([
    {
      title: "Search",
      keys: ["/", "Mod+f"],
      group: "Anywhere",
      run: () => {
        input.current?.focus();
        input.current?.select();
      },
    },
  ]);

  const filter = text.trim();
  const check = useAnswer("search.check_filter", { filter: text });
  const word = wordAt(text, caret);
  const complete = { run_id, field: word.field, typed: word.typed };
  const offered = useAnswer("search.complete", isOpen ? complete : null, { keep: true }).data ?? [];
  const suggestions = offered.filter((suggestion) => suggestion.term !== text.slice(word.start, word.end));
  // A term that is being completed is unfinished, not wrong.
  const problem = suggestions.length === 0 ? check.data : null;

  const isValid = check.data === null;
  useEffect(() => {
    if (!isValid || filter === applied) return;
    const timer = setTimeout(() => {
      go({ filter }, { replace: leftStep.current });
      leftStep.current = true;
      setDraft((draft) => ({ ...draft, over: filter }));
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [isValid, filter, applied]);

  const placedCaret = useRef<number>(null);
  useLayoutEffect(() => {
    if (placedCaret.current !== null) input.current?.setSelectionRange(placedCaret.current, placedCaret.current);
    placedCaret.current = null;
  });

  function edit(text: string, caret: number) {
    setDraft({ over: applied, text, caret });
    setChosen(-1);
    setOpen(true);
  }

  function accept({ term }: Suggestion) {
    const head = text.slice(0, word.start) + term;
    placedCaret.current = head.length;
    edit(head + text.slice(word.end), head.length);
  }

  function apply(filter: string) {
    setDraft({ over: filter, text: filter, caret: filter.length });
    if (filter === applied) followFilter().catch(() => {});
    else search(filter);
  }

  async function submit() {
    const problem = await ask("search.check_filter", { filter: text });
    setOpen(false);
    if (problem) return input.current?.setSelectionRange(problem.at, problem.at + 1);
    apply(filter);
    input.current?.blur();
  }

  function onKeyDown(event: KeyboardEvent) {
    const suggestion = suggestions[chosen];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing) return;
    if (step) {
      setOpen(true);
      setChosen(Math.max(-1, Math.min(suggestions.length - 1, chosen + step)));
    } else if (event.key === "Tab" && !event.shiftKey && suggestions[0] && (suggestion || word.typed || word.field))
      accept(suggestion ?? suggestions[0]);
    else if (event.key === "Enter") suggestion ? accept(suggestion) : void submit();
    else if (event.key === "Escape") input.current?.blur();
    else return;
    event.preventDefault();
  }

  return (
    <search className="search" data-invalid={problem ? true : undefined}>
      <Search />
      <input
        ref={input}
        id="search"
        role="combobox"
        aria-label="Search"
        aria-autocomplete="list"
        aria-controls="suggestions"
        aria-expanded={suggestions.length > 0}
        aria-activedescendant={suggestions[chosen] && `suggestion-${chosen}`}
        aria-invalid={Boolean(problem)}
        placeholder="Search, or try status:failed"
        autoComplete="off"
        autoCapitalize="off"
        autoCorrect="off"
        spellCheck={false}
        value={text}
        onChange={({ target }) => edit(target.value, target.selectionStart ?? 0)}
        onSelect={({ currentTarget: { value, selectionStart } }) =>
          setDraft({ over: applied, text: value, caret: selectionStart ?? 0 })
        }
        onKeyDown={onKeyDown}
        onFocus={() => {
          leftStep.current = false;
          setChosen(-1);
          setOpen(true);
        }}
        onBlur={() => setOpen(false)}
      />
      {text ? <Button variant="quiet" icon={X} label="Clear the search" onClick={() => apply("")} /> : <kbd>/</kbd>}
      <div
        id="suggestions"
        className="search-popover popover"
        role="listbox"
        aria-label="Completions"
        hidden={suggestions.length === 0}
      >
        {suggestions.map((suggestion, index) => (
          <div
            key={suggestion.term}
            id={`suggestion-${index}`}
            className="option"
            role="option"
            tabIndex={-1}
            aria-selected={index === chosen}
            onMouseDown={(event) => {
              event.preventDefault();
              accept(suggestion);
            }}
          >
            <span className="mono clip">{suggestion.term}</span>
            <span className="push muted small num">{suggestion.hint}</span>
          </div>
        ))}
      </div>
      {problem && (
        <div className="search-popover search-problem popover" role="alert">
          <code>
            {text.slice(0, problem.at)}
            <mark>{text.slice(problem.at, problem.at + 1) || " "}</mark>
            {text.slice(problem.at + 1)}
          </code>
          <p className="text-error">{problem.message}</p>
        </div>
      )}
    </search>
  );
}
