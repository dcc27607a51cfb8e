import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { SettingsGuide } from "../bindings/SettingsGuide";
import { Button } from "../components";
import { plural, utcTimes } from "../format";
import { type PageProps, type PriceDraft, priceDraft, type Rate } from "./draft";

const RATES: { rate: Rate; label: string; placeholder?: string }[] = [
  { rate: "input", label: "Input" },
  { rate: "output", label: "Output" },
  { rate: "cached_input", label: "Cache read", placeholder: "As input" },
  { rate: "cache_write", label: "Cache write", placeholder: "As input" },
];

const focus = (field: HTMLInputElement | null) => field?.focus();

export function PricesPage({ draft, change, guide, model }: PageProps & { guide?: SettingsGuide; model?: string }) {
  const [newest, setNewest] = useState(() => draft.prices.find((row) => row.model === model));
  const unpriced = guide?.unpriced_models.filter((name) => !draft.prices.some((row) => row.model === name)) ?? [];

  function add(name: string) {
    const row = priceDraft(name);
    setNewest(row);
    change({ prices: [...draft.prices, row] });
  }

  function field(row: PriceDraft, key: Rate | "model", label: string, placeholder?: string) {
    const edit = (value: string) =>
      change({ prices: draft.prices.map((other) => (other === row ? { ...row, [key]: value } : other)) });
    return (
      <input
        key={key}
        ref={row.id === newest?.id && key === (newest.model ? "input" : "model") ? focus : undefined}
        className={key === "model" ? "field" : "field num"}
        aria-label={label}
        placeholder={placeholder}
        spellCheck={false}
        value={row[key]}
        onChange={(event) => edit(event.target.value)}
      />
    );
  }

  return (
    <>
      {guide && (
        <p className="soft">
          The built-in prices were checked on {utcTimes.date(guide.prices_checked_on)},{" "}
          {plural(guide.prices_age_days, "day")} ago. Yours go before them, and a cost that a log reports goes before
          both. Prices are US dollars per million tokens.
        </p>
      )}
      {draft.prices.length > 0 && (
        <div className="settings-price muted" aria-hidden>
          <span>Model</span>
          {RATES.map(({ label }) => (
            <span key={label} className="num">
              {label}
            </span>
          ))}
        </div>
      )}
      {draft.prices.map((row) => (
        <div key={row.id} className="settings-price">
          {field(row, "model", "Model", "Its name in the log")}
          {RATES.map(({ rate, label, placeholder }) => field(row, rate, `${label} price of ${row.model}`, placeholder))}
          <Button
            variant="quiet"
            icon={Trash2}
            label={`Remove the prices of ${row.model}`}
            onClick={() => change({ prices: draft.prices.filter((other) => other !== row) })}
          />
        </div>
      ))}
      <div className="settings-offers row">
        <Button icon={Plus} onClick={() => add("")}>
          Add a model
        </Button>
      </div>
      {unpriced.length > 0 && (
        <>
          <h3>Models in your runs that have no price</h3>
          <div className="settings-offers row">
            {unpriced.map((name) => (
              <Button key={name} icon={Plus} onClick={() => add(name)}>
                {name}
              </Button>
            ))}
          </div>
        </>
      )}
    </>
  );
}
