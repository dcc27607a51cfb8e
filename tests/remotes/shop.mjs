// A few traces of a shop, and what every store must answer about them.

import assert from "node:assert/strict";

export const HOUR = 3_600_000;
export const NOW = Math.floor(Date.now() / 1000) * 1000;
export const traceId = (number) => number.toString(16).padStart(32, "a");
export const spanId = (trace, place) => `b${trace.toString(16).padStart(11, "0")}${String(place).padStart(4, "0")}`;

/** A name that breaks a query which is pasted together. */
export const ODD = "it's \"odd\"\t\\N\n{x:String}%_ ') OR 1 -- é/";
/** It is masked, wherever it comes from. */
export const TOKEN = ["ghp", "a1B2".repeat(9)].join("_");

/** The first span of each is the parent of the others. A span starts `ago` before now. */
export const SHOP = [
  [
    { name: "refund", ago: HOUR, ms: 40_000, service: "checkout", session: "s-1" },
    { name: "pay", ago: HOUR - 1000, ms: 500, service: "payments", failed: true, input: "Refund order A/7" },
  ],
  [
    { name: "browse", ago: 2 * HOUR, ms: 2000, service: "catalogue", session: "12" },
    { name: ODD, ago: 2 * HOUR - 100, ms: 100, service: "catalogue", input: `${ODD} ${TOKEN}` },
  ],
  [
    { name: "buy", ago: 3 * HOUR, ms: 3000, service: "checkout", session: "s-1" },
    { name: "pay", ago: 3 * HOUR - 1000, ms: 500, service: "payments" },
  ],
  [
    { name: "slow approval", ago: 100 * HOUR, ms: 96 * HOUR + 1000, service: "desk" },
    { name: "ask", ago: 99 * HOUR, ms: 100, service: "desk" },
    { name: "resume", ago: 4 * HOUR, ms: 100, service: "desk" },
  ],
  [{ name: `old ${TOKEN}`, ago: 50 * HOUR, ms: 100, service: "checkout", failed: true }],
];

/** As OTLP JSON Lines, with a request for each span. */
export function asOtlp(traces) {
  const attributes = (values) =>
    Object.entries(values).flatMap(([key, value]) => (value ? [{ key, value: { stringValue: value } }] : []));
  const request = (trace) => (each, place) => {
    const span = {
      traceId: traceId(trace),
      spanId: spanId(trace, place),
      parentSpanId: place ? spanId(trace, 0) : "",
      name: each.name,
      startTimeUnixNano: `${NOW - each.ago}000000`,
      endTimeUnixNano: `${NOW - each.ago + each.ms}000000`,
      status: { code: each.failed ? 2 : 0 },
      attributes: attributes({ "session.id": each.session, "input.value": each.input }),
    };
    const resource = { attributes: attributes({ "service.name": each.service }) };
    return JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans: [span] }] }] });
  };
  return traces.flatMap((spans, trace) => spans.map(request(trace))).join("\n");
}

/** `lacks` are the conditions that this store must refuse. */
export async function assertSearches(user, lacks = []) {
  const [refund, ...others] = await user.rows("pull", "store", "--list");
  const started_at = new Date(NOW - HOUR).toISOString();
  const expected = { trace_id: traceId(0), name: "refund", started_at, duration_ms: 40_000, spans: 2, failed: true };
  assert.deepEqual(refund, expected);
  const outlines = others.map((row) => `${row.name}: ${row.spans} ${row.failed}`);
  assert.deepEqual(outlines, ["browse: 2 false", "buy: 2 false", "slow approval: 3 false"]);

  const searches = [
    [["--limit", "2"], "refund,browse"],
    [["--failed"], "refund"],
    [["--since", "150m", "--until", "90m"], "browse"],
    [["--since", "10h", "--until", "9h"], ""],
    [["--name", "pay"], "refund,buy"],
    [["--name", "pa"], ""],
    [["--name", ODD], "browse"],
    [["--session", "s-1"], "refund,buy"],
    [["--session", "12"], "browse"],
    [["--since", "7d", "--longer-than", "30s"], "refund,slow approval"],
    [["--service", "checkout"], "refund,buy"],
    [["--text", "REFUND"], "refund"],
    // Each of these conditions holds for another span.
    [["--name", "refund", "--failed"], "refund"],
    [["--name", "buy", "--failed"], ""],
    [["--service", "checkout", "--failed", "--longer-than", "30s"], "refund"],
    [["--session", "s-1", "--text", "order"], "refund"],
    [["--trace", traceId(3).toUpperCase(), "--trace", traceId(2)], "buy,slow approval"],
  ];
  for (const [flags, names] of searches) {
    const refused = lacks.find((flag) => flags.includes(flag));
    if (refused) await user.fails(new RegExp(`${refused} cannot be answered`), "pull", "store", "--list", ...flags);
    else assert.equal((await user.found(...flags)).join(), names, flags.join(" "));
  }
  assert.match((await user.found("--since", "3d", "--failed")).join(), /^refund,old (?!.*a1B2)/);
  assert.deepEqual(await user.rows("runs"), [], "a listing stores nothing");
}

export async function assertPulls(user) {
  assert.match(await user.ok("pull", "store"), /^Pulled 4 traces/);
  const calls = (await user.rows("calls", "--where", `run_id:${traceId(3)}`)).map((call) => call.name);
  assert.deepEqual(calls.slice(-2), ["ask", "resume"], "a trace comes whole, although it began days before");
  const events = await user.ok("events", "--json");
  assert.ok(events.includes("Refund order A/7") && !events.includes(TOKEN));

  await user.fails(/no trace for unknown/, "pull", "store", "--trace", "unknown", "--trace", traceId(4));
  assert.equal((await user.rows("runs")).length, 5);

  await user.ok("forget", "--where", `run_id:${traceId(0)}`, "--yes");
  await user.ok("pull", "store");
  assert.equal((await user.rows("runs")).length, 4, "a search leaves a forgotten run out");
  await user.ok("pull", "store", "--trace", traceId(0));
  assert.equal((await user.rows("runs")).length, 5, "its id brings it back");
}
