import type { ModelPrice } from "../bindings/ModelPrice";
import type { Settings } from "../bindings/Settings";
import type { SettingsChange } from "../bindings/SettingsChange";

export type Rate = keyof ModelPrice;
export type PriceDraft = { id: number; model: string } & Record<Rate, string>;

/** The settings as they stand in the dialog's fields, where a number or a list is still text. */
export interface Draft {
  off: string[];
  readingTools: string;
  writingTools: string;
  prices: PriceDraft[];
  personal: boolean;
  dropPrompts: boolean;
  patterns: string;
  maxAgeDays: string;
  maxSizeMb: string;
}

export interface PageProps {
  draft: Draft;
  change: (part: Partial<Draft>) => void;
}

let lastId = 0;
const text = (value: number | null | undefined) => String(value ?? "");

export const priceDraft = (model: string, price?: ModelPrice): PriceDraft => ({
  id: ++lastId,
  model,
  input: text(price?.input),
  cached_input: text(price?.cached_input),
  cache_write: text(price?.cache_write),
  output: text(price?.output),
});

export function draftOf({ findings, models, masking, retention }: Settings): Draft {
  return {
    off: findings.off,
    readingTools: findings.reading_tools.join("\n"),
    writingTools: findings.writing_tools.join("\n"),
    prices: Object.entries(models).map(([model, price]) => priceDraft(model, price)),
    personal: masking.personal,
    dropPrompts: masking.drop_prompts,
    patterns: masking.patterns.join("\n"),
    maxAgeDays: text(retention.max_age_days),
    maxSizeMb: text(retention.max_size_mb),
  };
}

const lines = (list: string, separator = /\n/) =>
  list
    .split(separator)
    .map((line) => line.trim())
    .filter(Boolean);

function rate(typed: string, model: string): number | null {
  if (!typed.trim()) return null;
  const digits = typed.trim().replace(/^\$\s*/, "");
  if (/^[1-9]\d{0,2},\d{3}$/.test(digits)) {
    const readings = ["", "."].map((sign) => digits.replace(",", sign)).join(" or ");
    throw new Error(`“${typed}” can be read in two ways, in the prices of ${model}: write ${readings}.`);
  }
  const value = /^(\d+[.,]?\d*|[.,]\d+)(e-?\d+)?$/.test(digits) ? Number(digits.replace(",", ".")) : Number.NaN;
  if (!Number.isFinite(value)) throw new Error(`“${typed}” is not a number, in the prices of ${model}.`);
  return value;
}

function price(row: PriceDraft): ModelPrice {
  const [input, output] = [rate(row.input, row.model), rate(row.output, row.model)];
  if (input === null || output === null) throw new Error(`${row.model} needs an input and an output price.`);
  return {
    input,
    output,
    cached_input: rate(row.cached_input, row.model),
    cache_write: rate(row.cache_write, row.model),
  };
}

function limit(typed: string, unit: string): number | null {
  if (!typed.trim()) return null;
  if (!/^[1-9]\d{0,8}$/.test(typed.trim())) throw new Error(`“${typed}” is not a whole number of ${unit} from 1 up.`);
  return Number(typed);
}

/** Throws a sentence for the user if a field cannot be read. A row of prices with no rate in it is dropped. */
export function changeOf(draft: Draft): SettingsChange {
  const rows = draft.prices.filter((row) => row.input || row.output || row.cached_input || row.cache_write);
  const names = rows.map((row) => row.model.trim());
  if (names.includes("")) throw new Error("A row of prices has no model’s name.");
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new Error(`${twice} has two rows of prices.`);
  const tools = (list: string) => lines(list, /[\n,]/);
  return {
    findings: { off: draft.off, reading_tools: tools(draft.readingTools), writing_tools: tools(draft.writingTools) },
    models: Object.fromEntries(rows.map((row) => [row.model.trim(), price(row)])),
    masking: { personal: draft.personal, drop_prompts: draft.dropPrompts, patterns: lines(draft.patterns) },
    retention: { max_age_days: limit(draft.maxAgeDays, "days"), max_size_mb: limit(draft.maxSizeMb, "megabytes") },
  };
}
