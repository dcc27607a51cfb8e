import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor, withWindow, writeLog } from "./harness.mjs";
import { call, event } from "./logs.mjs";

const ROW = ".calls [role=treeitem]";
const SELECTED = `${ROW}[aria-selected=true]`;

test("a LangGraph recording: a call's arguments, filters by type and by content, and the export of a slice", () =>
  withWindow({ args: ["fixtures/window/langgraph-research.jsonl"] }, async (app) => {
    await app.find(".category", "Model 7");
    await app.click(".category", "Tool 4");
    await app.find(".timeline-note", "4 of");
    await app.click(ROW, "search_web");
    const query = "heat pump efficiency cold climate";
    await app.find("#detail [data-field=args]", query);

    await app.click(".timeline-note button", "Clear");
    await app.keys("2");
    await app.search("type:model.succeeded");
    await app.find("#event-count", "7 matches");
    await app.settle();
    assert.deepEqual(await app.texts(".event-type"), Array(7).fill("model.succeeded"));

    const slice = join(app.home, "slice.jsonl");
    app.willPick(slice);
    await app.click(".toolbar button", "Export");
    await app.find(".notice", "Exported");
    const types = readFileSync(slice, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).type);
    assert.deepEqual(types, Array(7).fill("model.succeeded"));

    await app.search(`tool:search_web args~"${query}"`);
    await app.find("#event-count", "1 match");
    await app.find(".event mark", query);
  }));

test("the keys move, fold, zoom and go back; conversations and edits read as such", () =>
  withWindow({ args: ["fixtures/examples/basics"] }, async (app) => {
    const width = () => app.run((selector) => document.querySelector(`${selector} .bar`).offsetWidth, SELECTED);
    await app.click(".tabs button", "Timeline");
    await app.find(ROW, "get_tracking");
    await app.keys("j");
    await app.find("[data-field=input] [data-role=user]", "My order 4471");
    await app.keys("j");
    await app.find("#detail h2", "get_order");

    // The detail has just taken room from the bars, which follow in the next frame.
    await app.settle();
    const narrow = await width();
    await app.keys("f");
    await waitFor("the call to fill the view", async () => (await width()) > 5 * narrow);
    await app.keys("f");
    await waitFor("the whole run", async () => (await width()) === narrow);

    await app.keys("j", "j", "ArrowLeft");
    await app.find(`${SELECTED}[aria-expanded=false]`, "tracker");
    assert.ok(!(await app.texts(ROW)).join().includes("get_tracking"));
    await app.keys("Ctrl+k");
    await app.type("get_track");
    await app.find("#palette [aria-selected=true]", "get_tracking");
    await app.keys("Enter");
    await app.find(SELECTED, "get_tracking");

    await app.keys("]");
    await app.click(ROW, "edit_file");
    await app.find(".edit-line[data-kind=added]", "divmod");
    await app.keys("Alt+ArrowLeft", "Alt+ArrowLeft");
    await app.find(SELECTED, "get_tracking");
  }));

test("a value is read exactly, filtered by, copied and loaded on demand", () => {
  const log = (home) => {
    const args = { order: "BIG", note: "two * words" };
    const events = [
      ...call("tool", "other", 0, 1),
      ...call("tool", "fetch", 2, 3, { args }, { output: `${"word ".repeat(4000)}END` }),
    ];
    return [writeLog(home, "values.jsonl", events, (text) => text.replace('"BIG"', "12345678901234567890123"))];
  };
  return withWindow({ prepare: log }, async (app) => {
    await app.click(ROW, "fetch");
    await app.find(".json-literal", "12345678901234567890123");
    await app.click("[data-field=output] .link", "Show more");
    assert.ok(!(await app.text(".long-text")).includes("END"));
    await app.click("[data-field=output] .link", "Show more");
    await app.find(".long-text", "word END");
    await app.find(".source", "values.jsonl:3");

    await app.hover(".json-line", "two * words");
    await app.click(".json-line:hover button", "Filter by this value");
    await app.find(".timeline-note", "1 of 2 calls");

    await app.click("button", "Copy the arguments");
    await app.find(".notice", "Copied");
    await app.keys("/", "Ctrl+v");
    await waitFor("the pasted text", () =>
      app.run(() => document.activeElement.value.includes('"order":12345678901234567890123')),
    );
  });
});

test("the names' column is widened by dragging and by keys, and the waterfall gives way", () =>
  withWindow({ args: ["fixtures/examples/basics"] }, async (app) => {
    const width = (selector) => app.run((it) => document.querySelector(it).offsetWidth, `${ROW} ${selector}`);
    await app.click(".tabs button", "Timeline");
    const origin = await app.find(".name-edge");
    await app.find(ROW, "get_tracking");
    const [names, track] = [await width(".call-cells"), await width(".call-track")];
    const move = (x) => ({ type: "pointerMove", origin: x ? "pointer" : origin, x, y: 0 });
    await app.pointer([move(0), { type: "pointerDown", button: 0 }, move(100), { type: "pointerUp", button: 0 }]);
    await waitFor("wider names", async () => (await width(".call-cells")) === names + 100);
    await app.keys("ArrowLeft");
    await waitFor("narrower names", async () => (await width(".call-cells")) === names + 60);
    assert.equal(await width(".call-track"), track - 60);
    assert.equal(await app.run(() => getSelection().toString()), "");
  }));

test("the last row is reached in a tree 10,000 deep", () => {
  const nest = (_, depth) =>
    call("agent", `level-${depth}`, depth, 30_000 - depth, { parent_id: `level-${depth - 1}` });
  const prepare = (home) => [writeLog(home, "deep.jsonl", Array.from({ length: 10_000 }, nest).flat())];
  return withWindow({ prepare }, async (app) => {
    await app.find(".minimap", "10,000 calls");
    await app.settle();
    await app.keys("End");
    await app.find(`${SELECTED}[aria-level="10001"]`, "level-9999");
    assert.ok(await app.isInSight(`${SELECTED} .call-name`));
  });
});

test("the scrollbar reaches the last of 100,000 siblings", () => {
  const sibling = (_, index) =>
    event("tool.succeeded", index + 1, { call_id: index, tool: `step-${index}`, duration_ms: 1 });
  const prepare = (home) => [writeLog(home, "wide.jsonl", Array.from({ length: 100_000 }, sibling))];
  return withWindow({ prepare }, async (app) => {
    await app.find(".minimap", "100,000 calls", 120_000);
    await app.settle();
    await app.run(() => document.querySelector(".calls").scrollTo(0, 1e9));
    await app.find(ROW, "step-99999");
    assert.ok(await app.isInSight(`${ROW}:last-child .call-name`));
    assert.ok((await app.texts(ROW)).length < 60);
  });
});
