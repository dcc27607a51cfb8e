import { ChevronDown, ChevronRight, Copy, ListFilter } from "lucide-react";
import { type CSSProperties, type ReactNode, useMemo, useState } from "react";
import type { Excerpt } from "../bindings/Excerpt";
import { filterByValue } from "../bridge/library";
import { formatBytes, plural } from "../format";
import { copy, notifyError } from "../state/notices";
import { Button } from "./controls";
import { readJson, writeJson } from "./excerpt";

const OPEN_DEPTH = 3;
const OPEN_CHILDREN = 20;
const FIRST_CHARACTERS = 600;

/** Where the rest of an excerpt is. `path` counts children from the tree's root. */
export interface ValueSource {
  more: (path: number[], from: number) => Promise<Excerpt>;
  whole: (path: number[]) => Promise<string>;
}

interface TreeOptions {
  /** The filter field of the root, such as `args`, or `""` for a whole event. It adds "Filter by this value". */
  field?: string;
  /** A badge for the value under these keys, which marks its line in red. */
  mark?: (keys: string[]) => ReactNode;
  source?: ValueSource;
}

/** JSON text, or an excerpt from the engine, as a tree. Large integers keep their digits. */
export function JsonTree({ json, ...options }: { json: string | Excerpt } & TreeOptions) {
  const root = useMemo(() => (typeof json === "string" ? readJson(json) : json), [json]);
  return (
    <div className="code">
      <Value value={root} path={[]} keys={[]} options={options} />
    </div>
  );
}

/** An excerpt, and a way to lengthen it. What was loaded is dropped when another excerpt is given. */
export function useGrowing(first: Excerpt, more: ((from: number) => Promise<Excerpt>) | undefined) {
  const [grown, setGrown] = useState<{ first: Excerpt; value: Excerpt }>();
  const value = grown?.first === first ? grown.value : first;
  const grow = () => {
    if (value.next === null) return;
    more?.(value.next).then(
      (rest) =>
        setGrown({
          first,
          value: {
            ...value,
            next: rest.next,
            text: value.text + rest.text,
            children: [...value.children, ...rest.children],
          },
        }),
      notifyError,
    );
  };
  return [value, grow] as const;
}

interface ValueProps {
  value: Excerpt;
  path: number[];
  keys: string[];
  options: TreeOptions;
}

function Value({ value: first, path, keys, options }: ValueProps) {
  const { field, mark, source } = options;
  const [value, grow] = useGrowing(first, source && ((from) => source.more(path, from)));
  const isBranch = value.shape === "object" || value.shape === "list";
  const [isOpen, setOpen] = useState(
    isBranch &&
      (path.length === 0 || (path.length <= OPEN_DEPTH && value.size <= OPEN_CHILDREN && value.next === null)),
  );
  const showsLine = path.length > 0 || !isBranch || value.size === 0;
  const badge = mark?.(keys);
  const name = value.key ?? path.at(-1);
  const fullField = field === undefined ? "" : [field, ...keys].filter(Boolean).join(".");
  const indent = (depth: number) => ({ "--depth": Math.max(0, depth) }) as CSSProperties;
  const isCut = !isBranch && (value.next !== null || (!isOpen && value.text.length > FIRST_CHARACTERS));
  const text = isOpen ? value.text : value.text.slice(0, FIRST_CHARACTERS);

  function unfold() {
    const isAllShown = isBranch ? value.children.length === 0 : text === value.text;
    if (isAllShown) grow();
    setOpen(true);
  }

  return (
    <>
      {showsLine && (
        <div className="json-line" style={indent(path.length - 1)} data-marked={badge ? true : undefined}>
          {isBranch && value.size > 0 ? (
            <button
              type="button"
              className="json-fold"
              aria-expanded={isOpen}
              onClick={isOpen ? () => setOpen(false) : unfold}
            >
              {isOpen ? <ChevronDown /> : <ChevronRight />}
              {name} <span className="muted">{value.shape === "list" ? `[${value.size}]` : `{${value.size}}`}</span>
            </button>
          ) : (
            <>
              {name !== undefined && `${name}: `}
              {isBranch ? (
                value.shape === "list" ? (
                  "[]"
                ) : (
                  "{}"
                )
              ) : (
                <span className={`json-${value.shape}`}>
                  {value.shape === "text" ? `"${text}${isCut ? "…" : '"'}` : text}
                </span>
              )}
            </>
          )}
          {isCut && (
            <>
              {" "}
              <button type="button" className="link" onClick={unfold}>
                Show more{value.next !== null && ` of ${formatBytes(value.size)}`}
              </button>
            </>
          )}
          {badge && <> {badge}</>}
          <span className="json-actions">
            {fullField && !isBranch && value.next === null && (
              <Button
                variant="quiet"
                icon={ListFilter}
                label="Filter by this value"
                onClick={() => filterByValue(fullField, value.text)}
              />
            )}
            <Button
              variant="quiet"
              icon={Copy}
              label="Copy this value"
              onClick={() => copy(source?.whole(path) ?? (isBranch ? writeJson(value) : value.text))}
            />
          </span>
        </div>
      )}
      {isOpen &&
        value.children.map((child, index) => (
          <Value
            // biome-ignore lint/suspicious/noArrayIndexKey: members are only ever appended, and keys may repeat
            key={index}
            value={child}
            path={[...path, index]}
            keys={child.key === null ? keys : [...keys, child.key]}
            options={options}
          />
        ))}
      {isBranch && isOpen && value.next !== null && (
        <div className="json-line" style={indent(path.length)}>
          <button type="button" className="link" onClick={grow}>
            Show more of {plural(value.size, value.shape === "list" ? "item" : "field")}
          </button>
        </div>
      )}
    </>
  );
}
