// The recordings of real frameworks, and whether pulling them gives what their files do.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { EVER, root, scratchFile, User } from "./support.mjs";

const folder = join(root, "fixtures/frameworks");
const files = readdirSync(folder).filter((name) => name.endsWith(".jsonl.gz"));
const lines = files.flatMap((name) => String(gunzipSync(readFileSync(join(folder, name)))).split("\n"));

/** Their spans. Log records go to another table, or nowhere. */
export const RECORDINGS = lines.filter((line) => line && JSON.parse(line).resourceSpans).join("\n");

/** The rows of the listings, without where each came from. */
async function listings(user) {
  const found = {};
  for (const listing of ["runs", "calls", "turns", "findings", "approvals"]) {
    const texts = (await user.rows(listing)).map((row) => JSON.stringify({ ...row, source: undefined }));
    found[listing] = texts.sort().map((text) => JSON.parse(text));
  }
  return found;
}

/** `asStored` takes out of the files what this store does not keep. */
export async function assertSameAsFiles(user, asStored = (spans) => spans) {
  const reader = new User();
  await reader.ok("add", scratchFile("recordings.jsonl", asStored(RECORDINGS)));
  const expected = await listings(reader);
  assert.ok(expected.runs.length >= files.length && expected.approvals.length > 0);

  assert.match(await user.ok("pull", "store", ...EVER), /^Pulled \d+ traces: added/);
  assert.deepEqual(await listings(user), expected);
  const events = await user.ok("events", "--json");
  assert.match(await user.ok("pull", "store", ...EVER), /nothing new/);
  assert.equal(await user.ok("events", "--json"), events);
}
