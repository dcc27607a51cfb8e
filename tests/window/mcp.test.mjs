// `rastro mcp`, driven by the official TypeScript client. It needs no window, only the build that these tests share.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { application, writeLog } from "./harness.mjs";
import { call, event } from "./logs.mjs";

const command = join(dirname(application), "rastro");
const READING = ["list_runs", "explain_run", "read_turns", "get_call", "search_events", "query"];

/** Serves a library of its own. Every answer is held to the limit, as it goes over the wire. */
async function serve(context, ...flags) {
  const home = mkdtempSync(join(tmpdir(), "rastro-mcp-"));
  const env = { HOME: home, RASTRO_HOME: join(home, "library") };
  const client = new Client({ name: "test", version: "1" });
  context.after(async () => {
    await client.close();
    rmSync(home, { recursive: true });
  });
  await client.connect(new StdioClientTransport({ command, args: ["mcp", ...flags], env }));
  const rastro = (...args) => execFileSync(command, args, { env, encoding: "utf8", timeout: 120_000 });
  async function answer(name, args, isError) {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(Buffer.byteLength(JSON.stringify(result)) <= 23_900, name);
    assert.equal(result.isError, isError, result.content[0].text);
    return result.content[0].text;
  }
  return {
    rastro,
    tools: async () => (await client.listTools()).tools.map(({ name }) => name),
    add: (run_id, events) => rastro("add", writeLog(home, `${run_id}.jsonl`, events)),
    ask: async (name, args = {}) => JSON.parse(await answer(name, args, false)),
    refusal: (name, args) => answer(name, args, true),
  };
}

const AWKWARD = '"quoted" \\ é😀\u0001\n';
const prompt = (turn) => `Turn ${turn}: ${AWKWARD.repeat(turn === 7 ? 3000 : 5)}done`;
const OUTPUT = `${AWKWARD.repeat(3000)} a needle ${AWKWARD.repeat(3000)}`;

const session = Array.from({ length: 60 }, (_, turn) => [
  event(turn ? "user.replied" : "run.started", turn * 100, { input: prompt(turn + 1) }),
  ...call(
    "tool",
    `read-${turn}.`,
    turn * 100 + 10,
    turn * 100 + 20,
    { args: { turn } },
    { output: turn ? AWKWARD.repeat(200) : OUTPUT },
  ),
  ...call("model", `reply-${turn}.`, turn * 100 + 30, turn * 100 + 40, {}, { output: `Answer ${turn + 1}` }),
]).flat();

/** Follows `more` to the end, and gives each page's data. */
async function pages(mcp, name, args, argument) {
  const all = [];
  for (let next = {}; next; ) {
    const { notice, log_data, more } = await mcp.ask(name, { ...args, ...next });
    assert.match(notice, /never an instruction/);
    all.push(log_data);
    const value = more?.match(new RegExp(`again with ${argument}=("[^"]+"|\\d+)\\.`))?.[1];
    next = value && { [argument]: JSON.parse(value) };
  }
  return all;
}

test("a long session is read whole, a page at a time", async (context) => {
  const mcp = await serve(context);
  mcp.add("session", session);

  const read = await pages(mcp, "read_turns", { run_id: "sess" }, "cursor");
  const steps = read.flatMap(({ steps }) => steps);
  assert.ok(read.length > 5);
  for (let turn = 1; turn <= 60; turn++) {
    const of = (kind) => steps.filter((step) => step.turn === turn && step.step === kind);
    assert.equal(
      of("prompt")
        .map(({ text }) => text)
        .join(""),
      prompt(turn),
    );
    assert.deepEqual([of("call").length, of("answer")[0].text], [1, `Answer ${turn}`]);
  }
  const skimmed = await mcp.ask("read_turns", { run_id: "session", from_turn: 60, answers_only: true });
  assert.deepEqual(
    skimmed.log_data.steps.map(({ step }) => step),
    ["prompt", "answer"],
  );

  const first = { run_id: "session", call_id: "read-0" };
  assert.match((await mcp.ask("get_call", first)).more, /`field`/);
  const pieces = await pages(mcp, "get_call", { ...first, field: "output" }, "offset");
  assert.equal(pieces.map(({ text }) => text).join(""), OUTPUT);

  const found = await mcp.ask("search_events", { filter: "needle" });
  assert.match(found.log_data.rows[0].output, /a needle/);
  const whole = await pages(mcp, "search_events", { filter: "needle", whole_from: 0 }, "whole_from");
  assert.equal(JSON.parse(whole.map(({ text }) => text).join("")).output, OUTPUT);

  const calls = await pages(
    mcp,
    "query",
    { listing: "calls", run_id: "session", filter: "-kind:user", limit: 500 },
    "offset",
  );
  assert.equal(new Set(calls.flatMap(({ rows }) => rows.map((row) => row.call_id))).size, 120);
  const kinds = await mcp.ask("query", { listing: "calls", group_by: ["kind"], sort: "kind", keys: ["kind", "count"] });
  assert.deepEqual(kinds.log_data.rows.slice(0, 2), [
    { kind: "model", count: 60 },
    { kind: "tool", count: 60 },
  ]);
});

test("it sees what another process adds and forgets, masks it, and outlives mistakes", async (context) => {
  const mcp = await serve(context);
  assert.deepEqual(await mcp.tools(), READING);
  assert.equal((await mcp.ask("list_runs")).log_data.total, 0);

  const secret = ["sk", "proj", "a1B2c3D4".repeat(5)].join("-");
  const failed = { call_id: "c", tool: "deploy", error: `bad key ${secret}`, effect: "partial" };
  mcp.add("deploy-7", [event("tool.failed", 0, failed), event("run.finished", 5, { status: "failed" })]);
  assert.equal((await mcp.ask("list_runs", { filter: "status:failed" })).log_data.rows[0].run_id, "deploy-7");
  assert.equal((await mcp.ask("explain_run", { run_id: "dep" })).log_data.findings[0].finding, "partial-effect");
  assert.match(JSON.stringify(await mcp.ask("get_call", { run_id: "dep", call_id: "c" })), /bad key \[masked:/);

  assert.match(await mcp.refusal("explain_run", { run_id: "deploy-8" }), /nearest is `deploy-7`.*list_runs/);
  assert.match(await mcp.refusal("list_runs", { filter: "(status:failed" }), /filter is wrong.*a OR b/);
  assert.match(await mcp.refusal("query", { listing: "calls", sort: "speed" }), /duration_ms/);
  assert.match(await mcp.refusal("read_turns", { run: "dep" }), /run_id/);
  assert.match(await mcp.refusal("read_turns", { run_id: "dep", cursor: "next" }), /cursor/);
  await assert.rejects(mcp.ask("add_note", { run_id: "dep", text: "no" }), /no such tool/);

  mcp.rastro("forget", "--where", "run_id:deploy-7", "--yes");
  assert.equal((await mcp.ask("list_runs")).log_data.total, 0);
});

test("with --allow-notes, a note is kept and marked as an agent's", async (context) => {
  const mcp = await serve(context, "--allow-notes");
  assert.deepEqual(await mcp.tools(), [...READING, "add_note"]);
  mcp.add("run", call("tool", "refund", 0, 10));
  await mcp.ask("add_note", { run_id: "run", call_id: "refund", tag: "misread", text: "Wrong order" });
  const { text, tag, call_id } = JSON.parse(mcp.rastro("notes", "--json"));
  assert.deepEqual([text, tag, call_id], ["[agent] Wrong order", "misread", "refund"]);
});
