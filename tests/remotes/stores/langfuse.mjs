// A mock of Langfuse's `GET /api/public/v2/observations`, written from its API definition.

import { SECRET, serve } from "../support.mjs";

export const PUBLIC_KEY = ["pk", "lf", "test"].join("-");

const GROUPS = {
  core: ["id", "traceId", "startTime", "endTime", "projectId", "parentObservationId", "type"],
  basic: ["name", "level", "statusMessage", "environment", "userId", "sessionId"],
  time: ["createdAt", "updatedAt"],
  io: ["input", "output"],
  metadata: ["metadata"],
  model: ["model", "modelParameters"],
  usage: ["usageDetails", "costDetails", "totalCost"],
  prompt: ["promptId", "promptName"],
  metrics: ["latency"],
  trace_context: ["tags", "traceName"],
};
const EQUAL = ["traceId", "name", "type", "level", "userId", "sessionId"];
const PARAMETERS = [...EQUAL, "fields", "expandMetadata", "limit", "cursor", "fromStartTime", "toStartTime", "filter"];
const hasWord = (text, word) => text?.toLowerCase().split(/\W+/).includes(word.toLowerCase());
const FILTERS = {
  "stringOptions traceId any of": (row, ids) => ids.includes(row.traceId),
  "number latency >": (row, seconds) => row.latency > seconds,
  "string input matches": (row, word) => hasWord(row.input, word),
  "string output matches": (row, word) => hasWord(row.output, word),
};

/** An observation that starts at `start` ms and lasts `ms`. */
export function observation(traceId, id, start, ms, fields = {}) {
  const [startTime, endTime] = [start, start + ms].map((time) => new Date(time).toISOString());
  const usual = { type: "SPAN", name: id, level: "DEFAULT", parentObservationId: null };
  return { id, traceId, startTime, endTime, latency: ms / 1000, ...usual, ...fields };
}

function page(observations, query, longestPage) {
  const unknown = [...query.keys()].find((name) => !PARAMETERS.includes(name));
  const limit = Number(query.get("limit") ?? 50);
  if (unknown || !(limit >= 1 && limit <= 1000)) throw new Error(`invalid parameter ${unknown ?? "limit"}`);
  const tests = [
    ...EQUAL.filter((name) => query.has(name)).map((name) => (row) => row[name] === query.get(name)),
    (row) => !(Date.parse(row.startTime) < Date.parse(query.get("fromStartTime"))),
    (row) => !(Date.parse(row.startTime) >= Date.parse(query.get("toStartTime"))),
    ...JSON.parse(query.get("filter") ?? "[]").map(({ type, column, operator, value }) => {
      return (row) => FILTERS[`${type} ${column} ${operator}`](row, value);
    }),
  ];
  const rows = observations.filter((row) => tests.every((test) => test(row)));
  rows.sort((one, other) => other.startTime.localeCompare(one.startTime));

  const from = Number(atob(query.get("cursor") ?? ""));
  const to = from + Math.min(limit, longestPage);
  const keys = ["core", ...(query.get("fields") ?? "basic").split(",")].flatMap((group) => GROUPS[group]);
  const whole = query.get("expandMetadata")?.split(",") ?? [];
  const cut = ([key, value]) => [key, typeof value === "string" && !whole.includes(key) ? value.slice(0, 200) : value];
  const shown = (row) => {
    const metadata = row.metadata && Object.fromEntries(Object.entries(row.metadata).map(cut));
    return Object.fromEntries(Object.entries({ ...row, metadata }).filter(([key]) => keys.includes(key)));
  };
  return { data: rows.slice(from, to).map(shown), meta: to < rows.length ? { cursor: btoa(to) } : {} };
}

/** `intercept(request, response, query)` may answer in its stead, and then returns true. */
export function startLangfuse(t, observations, { longestPage = 1000, intercept = () => false, tls } = {}) {
  const answer = (request, response) => {
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    if (intercept(request, response, searchParams)) return;
    if (request.headers.authorization !== `Basic ${btoa(`${PUBLIC_KEY}:${SECRET}`)}`) {
      return reply(401, { message: "Invalid credentials." });
    }
    if (request.method !== "GET" || pathname !== "/api/public/v2/observations") {
      return reply(404, { message: "Not found" });
    }
    try {
      reply(200, page(observations, searchParams, longestPage));
    } catch (error) {
      reply(400, { message: error.message });
    }
  };
  return serve(t, answer, tls);
}
