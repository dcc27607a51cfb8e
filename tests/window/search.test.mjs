// The search box, the palette and the frame, one step beside the plain case.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withWindow, writeLog } from "./harness.mjs";
import { call, event } from "./logs.mjs";

/** A run that starts so many hours in, with a name of its own unless it is given one. */
function run(run_id, hours, events, { name = run_id, status = "succeeded" } = {}) {
  const all = [event("run.started", 0, { name }), ...events, event("run.finished", 900, { status })];
  return all.map((one) => ({ ...one, run_id, at: new Date(Date.parse(one.at) + hours * 3_600_000).toISOString() }));
}

const asked = (rules, usage) =>
  call("model", "house", 10, 20, { input: [{ role: "system", content: rules }] }, { usage });
const tests = (exit_code, stdout) => call("tool", "run_tests", 30, 40, {}, { output: { exit_code, stdout } });
const usage = { input_tokens: 24_721_476, cached_input_tokens: 24_145_928, output_tokens: 5 };
const failure = event("tool.failed", 50, { call_id: "send", tool: "send", args: { cc: null } });
const RUNS = [
  ...run("good", 0, [...asked("Be brief.", usage), ...tests(0, "6 passed")], { name: "fixer" }),
  ...run("bad", 30, [...asked("Be kind.", usage), ...tests(1, "2 failed")], { name: "fixer", status: "failed" }),
  ...run("older-mail", 60, [], { name: "mailer" }),
  ...run("newer-mail", 90, [...asked("Write."), failure], { name: "mailer" }),
];
const prepare = (home) => [writeLog(home, "runs.jsonl", RUNS)];

/** Changes the text of the field with the focus and presses Enter, before any answer can come. */
async function enterAtOnce(app, text) {
  await app.run((text) => {
    const field = document.activeElement;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, text);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  }, text);
}

test("a search stays in a run that holds a match, and finds the same in Timeline and Events", () =>
  withWindow({ prepare }, async (app) => {
    await app.find(".run-id", "newer-mail");
    await app.keys("1");
    await app.search("status:failed");
    await app.settle();
    await app.find(".run-id", "newer-mail");
    await app.find(".timeline-note", "1 of 2 calls");
    await app.search("kind:tool status:failed");
    await app.keys("2");
    await app.find("#event-count", "1 match");
    await app.click(".event", "tool.failed");
    await app.hover("#detail .json-line", "cc: null");
    await app.click("#detail .json-line:hover button", "Filter by this value");
    await app.find("#search[value='args.cc:null']");
    await app.find("#event-count", "1 match");

    await app.search("nowhere");
    await app.click("button", "Export");
    await app.find(".notice[role=alert]", "nothing to export");
    await app.search("");
    await app.keys("1");
    await app.click(".category", "Approval 0");
    await app.find(".timeline-note", "No call of this run matches.");
    assert.equal((await app.texts(".calls [role=treeitem]")).length, 1);

    await app.click(".timeline-note button", "Clear");
    await app.click(".calls [role=treeitem]", "house");
    await app.find(".settings-unpriced", "no token counts");
    assert.deepEqual(await app.texts(".settings-unpriced button"), []);

    await app.keys("Ctrl+k");
    await app.find("[role=dialog] input:focus");
    await app.type("older");
    await app.find("#palette [aria-selected=true]", "older-mail");
    await enterAtOnce(app, "good");
    await app.find(".run-id", "good");
    await app.click(".calls [role=treeitem]", "house");
    await app.find(".settings-unpriced button", "Set a price");
    assert.match(await app.text("#detail"), /Tokens in24,721,476From cache24,145,928 of those/);
  }));

test("two runs part where a result went wrong, and a pick stays with its agent", () =>
  withWindow({ prepare }, async (app) => {
    await app.find(".run-id", "newer-mail");
    await app.keys("6");
    await app.find(".overview", "Runs count in the 6 hours in which");
    await app.keys("7");
    await app.click(".segmented button", "Compare");
    await app.find(".review-pair-detail", "older-mail");
    await app.keys("c");
    await app.find("[role=dialog] .review-entry", "older-mail");
    await enterAtOnce(app, "run_id:bad");
    await app.find(".review-pair-detail", "in bad");

    await app.keys("]", "]");
    await app.find(".review-pair-detail", "run_tests in good");
    await app.find(".review-bar", "They part at step 2");
    assert.match(await app.text(".review-pair-detail"), /output\.stdout"6 passed""2 failed"/);
    assert.match(await app.text(".review-prompt"), /Be brief.*Be kind/);
    await app.checkAccessibility();

    await app.click(".segmented button", "Notes");
    await app.search("nowhere");
    await app.find("#view", "No note matches");
  }));

test("at the smallest size every control is on screen, and at 1280 the search box holds a filter", () =>
  withWindow({ args: ["--demo"], size: [900, 600] }, async (app) => {
    const cutOff = () =>
      [...document.querySelectorAll(":is(.top-bar, .tab-bar, #runs > .segmented, .status-bar) :is(button, input)")]
        .filter((control) => control.getBoundingClientRect().right > innerWidth)
        .map((control) => control.ariaLabel ?? control.textContent);
    await app.openRun("promo");
    for (const view of "1234567") {
      await app.keys(view);
      await app.settle();
      assert.deepEqual(await app.run(cutOff), [], `in view ${view}`);
    }
    await app.keys("4");
    await app.gone(".story");
    await app.click("button", "Show the summary");
    await app.find(".story");
    await app.resize(1280, 720);
    await app.search("kind:tool status:failed duration_ms>10s");
    assert.ok(await app.run(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth, await app.find("#search")));
  }));
