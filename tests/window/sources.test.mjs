import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { root, withWindow } from "./harness.mjs";
import { runAgent } from "./traced-agent.mjs";

const fixture = (name) => join(root, "fixtures/formats", name);

test("appended lines appear, and the selection stays", () => {
  const transcript = readFileSync(fixture("claude-code.jsonl"), "utf8");
  const midLine = transcript.indexOf("old_string");
  const prepare = (home) => {
    writeFileSync(join(home, "session.jsonl"), transcript.slice(0, midLine));
    return [join(home, "session.jsonl")];
  };
  return withWindow({ prepare }, async (app) => {
    await app.find(".conversation");
    await app.keys("1");
    await app.click("[role=treeitem]", "Bash");
    await app.find("#detail", "pytest");
    await app.click("[role=switch]", "Follow");
    await app.find("[role=switch][aria-checked=true]", "Follow");

    appendFileSync(join(app.home, "session.jsonl"), transcript.slice(midLine));
    await app.find("[role=treeitem]", "Edit");
    await app.settle();
    await app.find("[role=treeitem][aria-selected=true]", "Bash");
    await app.find("#detail", "pytest");

    await app.restart();
    await app.find("[role=switch][aria-checked=true]", "Follow");
    const title = { type: "custom-title", sessionId: "session-1", customTitle: "Cart totals" };
    appendFileSync(join(app.home, "session.jsonl"), `${JSON.stringify(title)}\n`);
    await app.find("#runs [role=option]", "Cart totals");
  });
});

test("Listen takes traces until it is switched off", () =>
  withWindow({ env: { RASTRO_LISTEN_PORT: "0" } }, async (app) => {
    await app.click("[role=switch][aria-checked=false]", "Listen");
    const url = `http://${await app.text(".sources-listen .link")}/v1/traces`;
    await runAgent("order-desk", new OTLPTraceExporter({ url }));
    await app.openRun("order-desk");
    await app.find("[role=treeitem]", "get_order");

    await app.click("[role=switch]", "Listen");
    await app.gone(".sources-listen .link");
    await assert.rejects(fetch(url));
  }));

function installAgents(home) {
  for (const [folder, name] of [
    [".claude/projects/shop", "claude-code.jsonl"],
    [".codex/sessions/2026", "codex.jsonl"],
  ]) {
    mkdirSync(join(home, folder), { recursive: true });
    copyFileSync(fixture(name), join(home, folder, name));
  }
}

test("the coding agents' folders are read after a yes", () =>
  withWindow({ prepare: installAgents }, async (app) => {
    await app.find(".sources-offer", ".codex/sessions");
    await app.find(".status-count", "0 runs");
    await app.checkAccessibility();
    await app.click(".sources-offer button", "Add them");
    await app.find(".status-count", "2 runs");
  }));

test("after a no they are neither read nor offered again", () =>
  withWindow({ prepare: installAgents }, async (app) => {
    await app.click(".sources-offer button", "No, thanks");
    await app.gone(".sources-offer");
    await app.restart();
    await app.find(".status-count", "0 runs");
    await app.settle();
    assert.deepEqual(await app.texts(".sources-offer"), []);
  }));
