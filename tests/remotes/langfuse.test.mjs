import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertPulls, assertSearches, HOUR, NOW, SHOP, spanId, traceId } from "./shop.mjs";
import { observation, PUBLIC_KEY, startLangfuse } from "./stores/langfuse.mjs";
import { EVER, root, User } from "./support.mjs";

const OBSERVATIONS = SHOP.flatMap((spans, trace) =>
  spans.map(({ name, ago, ms, session, failed, input }, place) =>
    observation(traceId(trace), spanId(trace, place), NOW - ago, ms, {
      name,
      parentObservationId: place ? spanId(trace, 0) : null,
      level: failed ? "ERROR" : "DEFAULT",
      sessionId: session,
      input,
    }),
  ),
);

async function reader(t, observations, options) {
  const store = await startLangfuse(t, observations, options);
  return Object.assign(await User.of("langfuse", store.url, "--user", PUBLIC_KEY), { store });
}

test("it searches and pulls over many pages, and observations that come twice count once", async (t) => {
  const user = await reader(t, [...OBSERVATIONS, ...OBSERVATIONS], { longestPage: 3 });
  await assertSearches(user, ["--service"]);
  await assertPulls(user);
});

test("a trace gives the same calls as its download", async (t) => {
  const file = join(root, "fixtures/formats/langfuse.json");
  const asText = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  const { observations } = JSON.parse(readFileSync(file));
  const user = await reader(
    t,
    observations.map((it) => ({ ...it, input: asText(it.input), traceName: "tracker" })),
  );
  await user.ok("pull", "store", ...EVER, "--text", "today");
  const calls = async (...paths) => (await user.rows("calls", ...paths)).map((call) => ({ ...call, source: null }));
  assert.deepEqual(await calls(), await calls(file));
  assert.match(await user.ok("pull", "store", ...EVER), /nothing new/);
});

test("long metadata is not cut", async (t) => {
  const note = `${"word ".repeat(60)}the end`;
  const user = await reader(t, [observation("t", "o", NOW - HOUR, 10, { metadata: { note } })]);
  await user.ok("pull", "store");
  assert.ok((await user.ok("events", "--json")).includes(note));
});

test("a hundred traces take a few requests, and an error on a later page leaves no half trace", async (t) => {
  const spans = (_, trace) =>
    [0, 1, 2].map((place) =>
      observation(`t${trace}`, `${trace}-${place}`, NOW - HOUR + trace * 10 + place, 5, {
        parentObservationId: place ? `${trace}-0` : null,
      }),
    );
  const observations = Array.from({ length: 100 }, spans).flat();
  const user = await reader(t, observations);
  assert.match(await user.ok("pull", "store"), /^Pulled 100 traces/);
  assert.equal(user.store.requests.length, 6);

  const intercept = (_, response, query) =>
    query.has("cursor") && query.get("filter")?.includes('"t25"') && response.writeHead(500).end("out of memory");
  const unlucky = await reader(t, observations, { longestPage: 50, intercept });
  await unlucky.fails(/the store failed \(HTTP 500\): out of memory/, "pull", "store");
  assert.equal(await unlucky.ok("runs", "--count"), "20\n");
  assert.equal(await unlucky.ok("calls", "--count"), "60\n");
});

test("it waits as Retry-After says, and gives up after five attempts", async (t) => {
  const times = [];
  const busy = (response, wait) => response.writeHead(429, { "retry-after": wait }).end();
  const patient = await reader(t, OBSERVATIONS, {
    intercept: (_, response) => times.push(performance.now()) === 1 && busy(response, "2"),
  });
  assert.equal((await patient.found()).length, 4);
  assert.ok(times[1] - times[0] >= 1990);

  const refused = await reader(t, [], { intercept: (_, response) => busy(response, "0") });
  await refused.fails(/limits the rate of requests \(HTTP 429\), after 5 attempts/, "pull", "store");
  assert.equal(refused.store.requests.length, 5);
  const tomorrow = new Date(NOW + 24 * HOUR).toUTCString();
  const banned = await reader(t, [], { intercept: (_, response) => busy(response, tomorrow) });
  await banned.fails(/asks to wait 8\d{4} s/, "pull", "store");
});

test("a wrong key, a server without the API, and answers that are no pages are named", async (t) => {
  const user = await reader(t, []);
  user.env.STORE_SECRET = "something-else";
  await user.fails(/authentication failed.*Invalid credentials/, "pull", "store");
  for (const [status, body, cause] of [
    [404, "", /no v2 observations API/],
    [200, "<html>Sign in</html>", /no page of this kind/],
    [200, '{"data":[{"id":"o","traceId"', /broke off/],
    [200, '{"data":[{"id":"o"}]}', /no observation/],
    [200, '{"data":[],"meta":{"cursor":"same"}}', /in a circle/],
  ]) {
    const odd = await reader(t, [], { intercept: (_, response) => response.writeHead(status).end(body) });
    await odd.fails(cause, "pull", "store");
  }
});
