import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { transformWithOxc } from "vite";
import { root, withWindow } from "./harness.mjs";

const SECRET = "made-up-and-never-valid";

async function writeWithTypeScript(home) {
  const source = join(root, "docs/writers/rastro-log.ts");
  const { code } = await transformWithOxc(readFileSync(source, "utf8"), source);
  const { openLog } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  const path = join(home, "agent.jsonl");
  const log = openLog(path);
  const args = { apiKey: SECRET, cookie: [SECRET], header: `Bearer ${SECRET}`, nextPageToken: "page-2" };
  log("tool.requested", { call_id: "c1", tool: "send_invoice", args });
  log("tool.failed", { call_id: "c1", error_class: "timeout", error: new Error(`no answer for Bearer ${SECRET}`) });
  log("run.finished", { status: "failed" });
  assert.ok(!readFileSync(path, "utf8").includes(SECRET));
  return [path];
}

test("the TypeScript writer masks at the source, and its log opens", () =>
  withWindow({ prepare: writeWithTypeScript }, async (app) => {
    await app.click(".findings-chips .chip", "Unknown effect");
    assert.deepEqual(await app.texts(".findings-chips .chip"), ["Unknown effect"]);
    await app.find("#detail", "page-2");
    await app.find("#detail", "no answer for [masked:source:0000]");
  }));
