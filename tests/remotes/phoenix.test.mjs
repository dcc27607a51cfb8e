import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { assertSameAsFiles, RECORDINGS } from "./recordings.mjs";
import { asOtlp, assertPulls, assertSearches, HOUR, SHOP } from "./shop.mjs";
import { SECRET, scratchFile, serve, startStore, User } from "./support.mjs";

/** More traces than a page lists, and one with more spans than a page holds. */
const CROWD = Array.from({ length: 110 }, (_, trace) =>
  Array.from({ length: trace === 7 ? 230 : 1 }, () => ({ name: `t${trace}`, ago: HOUR + trace * 1000, ms: 10 })),
);

let server;
const reader = (project, url = server.url) => User.of("phoenix", url, "--project", project);

before(async () => {
  // Phoenix takes an id only once, whatever the project.
  const crowd = asOtlp([...SHOP.map(() => []), ...CROWD]);
  const projects = Object.entries({ recorded: RECORDINGS, shop: asOtlp(SHOP), crowd });
  server = await startStore(
    "serve_phoenix.py",
    ...projects.map(([name, spans]) => `${name}=${scratchFile(name, spans)}`),
  );
});
after(() => server?.stop());

test("the recordings give the same runs as their files, less the resource and the nanoseconds", async () => {
  const inMicroseconds = (nanos) => {
    const seconds = Number(nanos) / 1e9;
    return String(BigInt(Math.floor(seconds)) * 10n ** 9n + BigInt(Math.round((seconds % 1) * 1e6)) * 1000n);
  };
  const kept = (key, value) => (key === "resource" ? {} : key.endsWith("UnixNano") ? inMicroseconds(value) : value);
  const asStored = (lines) => lines.replace(/.+/g, (line) => JSON.stringify(JSON.parse(line), kept));
  await assertSameAsFiles(await reader("recorded"), asStored);
});

test("it searches and pulls, and refuses what Phoenix cannot answer", async () => {
  const user = await reader("shop");
  // The recordings have a session `s-1` too, in their own project.
  await assertSearches(user, ["--service", "--text"]);
  await assertPulls(user);
});

test("a server that passes over the filters gives the same traces", async (t) => {
  const older = await serve(t, async (request, response) => {
    const url = new URL(request.url, server.url);
    for (const name of ["filter", "error", "min_latency_ms"]) url.searchParams.delete(name);
    response.end(await (await fetch(url, { headers: { authorization: `Bearer ${SECRET}` } })).text());
  });
  const user = await reader("shop", older.url);
  assert.deepEqual(await user.found("--failed"), ["refund"]);
  assert.deepEqual(await user.found("--name", "pay", "--longer-than", "30s"), ["refund"]);
  assert.deepEqual(await user.found("--since", "150m"), ["refund", "browse"]);
});

test("traces and spans come page after page", async () => {
  const user = await reader("crowd");
  assert.match(await user.ok("pull", "store", "--limit", "500"), /^Pulled 110 traces/);
  const calls = await user.rows("calls", "--where", "name:t7");
  assert.equal(calls.length, 230);
});

test("a wrong key and a missing project are named", async () => {
  await (await reader("nothing")).fails(/the project `nothing` was not found/, "pull", "store");
  const user = await reader("shop");
  user.env.STORE_SECRET = "something-else";
  await user.fails(/authentication failed/, "pull", "store");
});
