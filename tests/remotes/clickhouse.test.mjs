import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { waitFor } from "../window/driver.mjs";
import { assertSameAsFiles, RECORDINGS } from "./recordings.mjs";
import { asOtlp, assertPulls, assertSearches, HOUR, ODD, SHOP, traceId } from "./shop.mjs";
import { SECRET, serve, startStore, User } from "./support.mjs";

let server;

async function asAdmin(body, path = "/") {
  const headers = { authorization: `Basic ${btoa(`admin:${SECRET}`)}` };
  const answer = await fetch(`${server.url}${path}`, { method: "POST", headers, body });
  const said = await answer.text();
  assert.ok(answer.ok, said);
  return said;
}

const load = (database, layout, requests) => asAdmin(requests, `/load?database=${database}&layout=${layout}`);
const reader = (table, url = server.url) => User.of("clickhouse", url, "--table", table, "--user", "reader");

before(async () => {
  server = await startStore("serve_clickhouse.py");
  await load("shop", "map", asOtlp(SHOP));
});
after(() => server?.stop());

for (const layout of ["map", "json"]) {
  test(`${layout}: the recordings give the same runs as their files`, async () => {
    await load(`recorded_${layout}`, layout, RECORDINGS);
    await assertSameAsFiles(await reader(`recorded_${layout}.otel_traces`));
  });
}

for (const layout of ["map", "json", "clickstack"]) {
  test(`${layout}: a read-only user searches and pulls, and spans that are stored twice count once`, async () => {
    await load(`twice_${layout}`, layout, `${asOtlp(SHOP)}\n${asOtlp(SHOP)}`);
    const user = await reader(`twice_${layout}.otel_traces`);
    await assertSearches(user);
    assert.deepEqual(await user.found("--text", "order a/7"), ["refund"]);
    assert.deepEqual(await user.found("--text", `${ODD} ghp`), ["browse"]);
    await assertPulls(user);
  });
}

test("a distributed table gives whole traces, whose spans lie on two shards", async () => {
  await asAdmin(
    "CREATE VIEW shop.shard AS SELECT * FROM shop.otel_traces WHERE (ParentSpanId = '') = (shardNum() = 1)",
  );
  await asAdmin("CREATE TABLE shop.spread AS shop.otel_traces ENGINE Distributed(two_shards, shop, shard)");
  const counts = await asAdmin("SELECT count() AS spans FROM shop.spread GROUP BY _shard_num");
  assert.equal(counts, '{"spans":5}\n{"spans":5}\n');
  // It knows of the roots' shard only, so it must not be believed.
  await asAdmin(`CREATE TABLE shop.spread_trace_id_ts ENGINE MergeTree ORDER BY TraceId AS
    SELECT TraceId, Timestamp AS Start, Timestamp AS End FROM shop.otel_traces WHERE ParentSpanId = ''`);
  const user = await reader("shop.spread");
  await assertSearches(user);
  await assertPulls(user);
});

test("the spellings of an earlier exporter are read, and columns that only add detail may be missing", async () => {
  await asAdmin(`CREATE VIEW shop.early AS SELECT Timestamp, TraceId, SpanId, ParentSpanId, SpanName, ServiceName,
    SpanAttributes, Duration, concat('STATUS_CODE_', upper(StatusCode)) AS StatusCode FROM shop.otel_traces`);
  const user = await reader("shop.early");
  await user.ok("pull", "store", "--failed", "--text", "refund");
  const failed = await user.rows("calls", "--where", "status:failed");
  assert.equal(failed.map((call) => call.name).join(), "pay");
});

test("more traces than one query takes all come, and a recent search reads no old partition", async () => {
  const trace = (_, number) => [{ name: `t${number}`, ago: (number + 0.5) * HOUR, ms: 10, service: "s" }];
  const requests = asOtlp(Array.from({ length: 720 }, trace)).split("\n");
  await load("month", "map", JSON.stringify({ resourceSpans: requests.flatMap((it) => JSON.parse(it).resourceSpans) }));
  const user = await reader("month.otel_traces");
  const rowsRead = async () =>
    JSON.parse(await asAdmin("SELECT value FROM system.events WHERE event = 'SelectedRows'")).value;
  const cost = async (...flags) => {
    const before = await rowsRead();
    await user.ok("pull", "store", "--since", "40d", ...flags);
    return (await rowsRead()) - before;
  };
  // The server counts the rows of its system tables too.
  const ofNothing = await cost("--until", "35d");
  const ofTen = (await cost("--limit", "10")) - ofNothing;
  assert.ok(ofTen > 0 && ofTen < 200, `${ofTen} rows were read`);
  await cost("--limit", "400");
  assert.equal(await user.ok("runs", "--count"), "400\n");
});

test("a profile that would cut an answer short in silence gives an error, or for a read-only user a warning", async () => {
  const hasty = await User.of("clickhouse", server.url, "--table", "shop.otel_traces", "--user", "hasty");
  await hasty.fails(/Limit for rows to GROUP BY exceeded/, "pull", "store", "--longer-than", "0s");
  const locked = await User.of("clickhouse", server.url, "--table", "shop.otel_traces", "--user", "hasty_reader");
  const { out, err } = await locked.start("pull", "store", "--longer-than", "0s", "--list", "--count").outcome;
  assert.ok(Number(out) < 4);
  assert.match(err, /Traces or spans may be missing, because this ClickHouse user's group_by_overflow_mode/);
});

test("a wrong password, a missing table and an unknown layout are named", async () => {
  const user = await reader("shop.otel_traces");
  user.env.STORE_SECRET = "something-else";
  await user.fails(/store: authentication failed: the user or the password is wrong/, "pull", "store");
  for (const table of ["shop.nothing", "nowhere.otel_traces", "shop.x` UNION SELECT 1"]) {
    await (await reader(table)).fails(/the table was not found/, "pull", "store");
  }
  await asAdmin("CREATE TABLE shop.logs (Timestamp DateTime, TraceId String) ENGINE Memory");
  await (await reader("shop.logs")).fails(/unknown layout.*Timestamp is DateTime, SpanId is missing/, "pull", "store");
});

const EXCEPTION = "Code: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)";
const ENDINGS = {
  "a framed exception": [
    /Memory limit exceeded/,
    (response) =>
      response.write(`\r\n__exception__\r\nt\r\n${EXCEPTION}\n74 t\r\n__exception__\r\n`, () => response.destroy()),
  ],
  "an older server's text": [/Memory limit exceeded/, (response) => response.end(`{"TraceId":"a${EXCEPTION}\n`)],
  "an older server's JSON": [/Memory limit exceeded/, (response) => response.end(`{"exception": "${EXCEPTION}"}\n`)],
  "a lost connection": [/broke off/, (response) => response.destroy()],
  "an end that looks clean": [/broke off in the middle of a trace/, (response) => response.end()],
};
for (const [ending, [cause, end]] of Object.entries(ENDINGS)) {
  test(`${ending} in the middle of a 200 answer is an error, and leaves no half trace`, async (t) => {
    let isBroken = true;
    const relay = await serve(t, async (request, response) => {
      const sql = await text(request);
      const rows = sql.startsWith("KILL") ? "" : await asAdmin(sql, request.url);
      if (!isBroken || !sql.includes("siblings")) return response.end(rows);
      // Both spans of the older trace, and one of the newer.
      response.write(`${rows.split("\n").slice(0, 3).join("\n")}\n`, () => end(response));
    });
    const user = await reader("shop.otel_traces", relay.url);
    await user.fails(cause, "pull", "store", "--name", "pay");
    assert.equal((await user.rows("runs")).map((run) => run.run_id).join(), traceId(2));
    isBroken = false;
    assert.match(await user.ok("pull", "store", "--name", "pay"), /to 1 run/);
  });
}

test("Ctrl-C and a timeout each stop the query on the server", async () => {
  // It never ends by itself.
  await asAdmin(`CREATE VIEW shop.slow AS SELECT * REPLACE (now64(9) - number AS Timestamp, toString(number) AS TraceId)
    FROM system.numbers AS ticks, (SELECT * FROM shop.otel_traces LIMIT 1) AS span WHERE cityHash64(number) = 1
    SETTINGS max_execution_time = 100, max_threads = 1`);
  const running = () => asAdmin("SELECT 1 FROM system.processes WHERE query LIKE 'SELECT TraceId, min(%'");
  const { child, outcome } = (await reader("shop.slow")).start("pull", "store");
  await waitFor("the query to run", running, 60_000);
  child.kill("SIGINT");
  assert.deepEqual(await outcome, { out: "", err: "", status: 130 });
  await waitFor("the query to stop", async () => !(await running()), 60_000);

  const impatient = await User.of(
    "clickhouse",
    server.url,
    "--table",
    "shop.slow",
    "--user",
    "reader",
    "--timeout",
    "3s",
  );
  await impatient.fails(/timed out: .* was silent for 3 s/, "pull", "store");
  await waitFor("the query to stop", async () => !(await running()), 60_000);
});
