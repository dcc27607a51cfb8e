import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor, withWindow, writeLog } from "./harness.mjs";

const START = Date.UTC(2026, 2, 2, 10);
const stamped = (events, from = 0) =>
  events.map((event, at) => ({ run_id: "r", at: START + 1000 * (from + at), ...event }));
const withLog = (events, use) => withWindow({ prepare: (home) => [writeLog(home, "run.jsonl", stamped(events))] }, use);

const says = (call_id, output) => ({ type: "model.succeeded", call_id, model: "m", output });
const calls = (call_id, tool, args, output) => ({ type: "tool.succeeded", call_id, tool, args, output });
const turn = (number) => [
  { type: number > 1 ? "user.replied" : "run.started", input: `Question ${number}?` },
  says(`m${number}`, `Answer **${number}**.`),
];

const CODING = [
  { type: "run.started", input: "Add the export", cwd: "/shop" },
  calls("c1", "Read", { file_path: "/shop/src/csv.ts" }, "a hidden needle"),
  calls("c2", "Edit", { file_path: "/shop/src/csv.ts", old_string: "-- old", new_string: "new\nnewer" }),
  says("m1", "Added:\n```js\nconst rows = 1;\n```"),
  { type: "user.replied", input: "Does it build?" },
  calls("c3", "Bash", { command: "npm run build" }, { exit_code: 2, stdout: "error TS2322: wrong type" }),
  says("m2", "The build fails."),
  { type: "run.finished", inferred: true, output: "The build fails." },
];

test("the first screen answers the four questions, and the keys lead to the diff", () =>
  withLog(CODING, async (app) => {
    assert.match(await app.text(".digest"), /Add the export.*1 file\+2 −1.*Build failed.*The build fails/);
    await app.find(".run-identity .chip:not([data-tone=ok])", "Answered");
    await app.find(".step-trouble", "error TS2322");
    await app.keys("Home", "ArrowRight");
    await app.find(".prose .hljs-keyword", "const");
    await app.keys("j");
    await app.find("[aria-current] .step[data-head]", "Read 1 file, edited 1 file");
    await app.keys("ArrowRight");
    await app.find(".step-line", "csv.ts");
    await app.keys("j", "j", "Enter");
    await app.find("#detail .edit-line[data-kind=removed]", "-- old");
    await app.checkAccessibility();
  }));

test("a search unfolds to a match inside a tool's result", () =>
  withLog(CODING, async (app) => {
    await app.find(".turn");
    await app.keys("f");
    await app.find(".conversation-find input:focus");
    await app.type("hidden needle");
    await app.find(".conversation-find output", "1 of 1");
    await app.find(".conversation-row[aria-current]", "csv.ts");
  }));

test("markup, a script and a remote picture in a message stay text", async () => {
  const requests = [];
  const server = createServer((request, response) => response.end(requests.push(request.url) && ""));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const address = `http://127.0.0.1:${server.address().port}`;
  const markup = [
    "<script>window.ran = true</script>",
    `<img src="${address}/tag.png" onerror="window.ran = true"> <b id="bold">bold</b>`,
    `![chart](${address}/chart.png) [a link](${address}/link) ${address}/bare`,
  ].join("\n\n");
  await withLog([{ type: "run.started", input: markup }, says("m", markup)], async (app) => {
    for (const message of [".turn-whole", ".said"]) {
      const text = await app.text(message, "<script>window.ran = true</script>");
      assert.ok(
        ['<b id="bold">', `${address}/chart.png`, `${address}/link`].every((part) => text.includes(part)),
        text,
      );
    }
    await app.click(".said .muted", "/link");
    await app.settle();
    assert.deepEqual(await app.texts("main :is(script, img, a, #bold)"), []);
    assert.equal(await app.run(() => "ran" in window), false);
  }).finally(() => server.close());
  assert.deepEqual(requests, []);
});

test("of 10,000 turns only those on screen exist, and a live run is followed", () =>
  withLog(Array.from({ length: 10_000 }, (_, at) => turn(at + 1)).flat(), async (app) => {
    await app.find(".said", "Answer 10000.", 60_000);
    await app.keys("Home");
    await app.find(".turn", "Question 1?");
    await app.keys("n");
    await app.find(".said", "Answer 2.");
    assert.ok((await app.texts(".conversation-row")).length < 60);
    await app.keys("End");
    await app.find(".said", "Answer 10000.");
    await app.click("[role=switch]", "Follow");
    const more = stamped(turn(10_001), 30_000).map((event) => `${JSON.stringify(event)}\n`);
    appendFileSync(join(app.home, "run.jsonl"), more.join(""));
    await app.find(".said", "Answer 10001.", 60_000);
    await waitFor("the new answer to come into sight", () => app.isInSight(".conversation-row:last-child .said"));
  }));

test("a log with no messages opens on the timeline, and its graph is its tools", () =>
  withLog([calls("c1", "render", {}), calls("c2", "render", {})], async (app) => {
    await app.find("#view[data-view=timeline] .call-name", "render");
    await app.keys("3");
    await app.find(".tool-use tr", "render2");
  }));
