const DASH = "–";
const pad = (value: number, digits = 2) => String(value).padStart(digits, "0");

/** `420ms`, `4.2s`, `4m 05s`, `2h 10m`, `3d 4h`: as the command line prints them. */
export function formatDuration(ms: number | null | undefined): string {
  if (ms == null) return DASH;
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${pad(seconds % 60)}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${pad(Math.floor(seconds / 60) % 60)}m`;
  return `${Math.floor(seconds / 86_400)}d ${Math.floor(seconds / 3600) % 24}h`;
}

/** A time since the run's start, as on a stopwatch: `0:22.4`, `1:05:00`. */
export function formatOffset(ms: number, decimals = 0): string {
  const scale = 10 ** decimals;
  const ticks = Math.round((ms / 1000) * scale);
  const seconds = Math.floor(ticks / scale);
  const minutes = Math.floor(seconds / 60);
  const head = minutes < 60 ? `${minutes}` : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${head}:${pad(seconds % 60)}${decimals ? `.${pad(ticks % scale, decimals)}` : ""}`;
}

/** Dollars. Calls with no known price are never passed off as free: the sum gets a `+`, or reads `unpriced`. */
export function formatCost(usd: number | null | undefined, unpricedCalls = 0): string {
  if (usd == null) return unpricedCalls ? "unpriced" : DASH;
  const more = unpricedCalls ? "+" : "";
  if (usd > 0 && usd < 0.00005) return `<$0.0001${more}`;
  const digits = usd >= 0.9995 ? 2 : usd > 0 && usd < 0.00995 ? 4 : 3;
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}${more}`;
}

/** A round sum on an axis, without the zeros that say nothing: `$1,000`, `$0.30`, `$0.0015`. */
export function formatRoundCost(usd: number): string {
  const minimumFractionDigits = Number.isInteger(usd) ? 0 : 2;
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits, maximumFractionDigits: 6 })}`;
}

/** A share, where 1 is all. Only none reads `0%`, and only all `100%`. */
export function formatPercent(share: number | null): string {
  if (share === null) return DASH;
  if (share > 0 && share < 0.005) return "<1%";
  if (share > 1 && share < 1.005) return ">100%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** `2.5×`, with more digits where one would read as nothing. */
export const formatRatio = (ratio: number) => `${ratio > 0 && ratio < 0.1 ? ratio.toPrecision(1) : ratio.toFixed(1)}×`;

export const formatCount = (count: number | null | undefined) => (count == null ? DASH : count.toLocaleString("en-US"));

const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
/** `950`, `12K`, `1.2M`, where room is short. */
export const formatCompact = (count: number) => compact.format(count);

/** `1 run`, `1,200 runs`. */
export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** `sha256:41c9e07b` */
export const shortRef = (ref: string) => ref.replace(/^(sha256:[0-9a-f]{8})[0-9a-f]+$/i, "$1");

export const fileName = (path: string) => path.split(/[\\/]/).pop() || path;

/** `partial-effect` as `Partial effect`. */
export const sentenceCase = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).replace(/[-_]/g, " ");

function timeFormats(timeZone: string | undefined) {
  const formatter = (options: Intl.DateTimeFormatOptions) => {
    // Made on first use: each takes milliseconds, and most are never needed.
    let format: Intl.DateTimeFormat | undefined;
    return (at: string | number | null | undefined) => {
      format ??= new Intl.DateTimeFormat("en-GB", { ...options, timeZone });
      return at == null ? DASH : format.format(new Date(at));
    };
  };
  const minute = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const clock = { ...minute, second: "2-digit" } as const;
  const day = { day: "numeric", month: "short" } as const;
  return {
    /** `10:00` */
    minute: formatter(minute),
    /** `10:00:22` */
    clock: formatter(clock),
    /** `10:00:22.400` */
    precise: formatter({ ...clock, fractionalSecondDigits: 3 }),
    /** `2 Mar` */
    day: formatter(day),
    /** `Mon, 2 Mar 2026` */
    date: formatter({ ...day, weekday: "short", year: "numeric" }),
    /** `2 Mar 2026, 10:00:22` */
    dateTime: formatter({ ...day, year: "numeric", ...clock }),
  };
}

export const localTimes = timeFormats(undefined);
export const utcTimes = timeFormats("UTC");
