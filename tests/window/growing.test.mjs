import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { withWindow, writeLog } from "./harness.mjs";

const hex = (number) => number.toString(16).padStart(16, "0");
const nanos = (second) => `${1772445600 + second}000000000`;

function span(id, parent, name, from, to, attributes = {}) {
  const span = {
    traceId: "ab".repeat(16),
    spanId: hex(id),
    parentSpanId: parent ? hex(parent) : "",
    name,
    startTimeUnixNano: nanos(from),
    endTimeUnixNano: nanos(to),
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  };
  return { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] };
}

const [ROOT, PARENT] = [1, 2];
const OUTPUT = `${"a line of output\n".repeat(600)}the very end`;

/** Sixty steps of one tool call each, whose parent has not been written yet. */
const steps = Array.from({ length: 60 }, (_, step) => {
  const [id, from] = [10 + 2 * step, 10 + 4 * step];
  const tool = { "openinference.span.kind": "TOOL", "tool.name": `tool-${step}.`, "output.value": OUTPUT };
  return [
    span(id + 1, id, `tool-${step}.`, from + 1, from + 2, tool),
    span(id, PARENT, `step-${step}.`, from, from + 3),
  ];
}).flat();

const scrollTo = (app, selector, top) =>
  app.run((selector, top) => document.querySelector(selector).scrollTo(0, top), selector, top);

/** The name of the first row in sight, and how far the detail is scrolled. */
const inSight = (app) =>
  app.run(() => {
    const { x, y } = document.querySelector(".calls").getBoundingClientRect();
    const row = document.elementFromPoint(x + 100, y + 10).closest("[role=treeitem]");
    return [row.querySelector(".call-name").textContent, document.querySelector("#detail").scrollTop];
  });

test("scroll, folds, selection and an opened output stay when the parent span comes last", () =>
  withWindow({ prepare: (home) => [writeLog(home, "trace.jsonl", steps)] }, async (app) => {
    await app.click("nav.tabs button", "Timeline");
    await app.click("[role=switch]", "Follow");
    await app.click("[role=treeitem]", "step-1.");
    await app.keys("ArrowLeft");
    await app.find("[role=treeitem][aria-expanded=false]", "step-1.");
    await app.click("[role=treeitem]", "tool-2.");
    // Once to unfold what came with the call, and once to fetch the rest.
    await app.click("#detail [data-field=output] button.link", "Show");
    await app.click("#detail [data-field=output] button.link", "Show");
    await app.find("#detail", "the very end");
    await scrollTo(app, "#detail", 700);
    await scrollTo(app, ".calls", 1800);
    await app.settle();
    const before = await inSight(app);
    assert.match(before[0], /-30\./);
    assert.equal(before[1], 700);

    const late = [span(PARENT, ROOT, "parent", 5, 300), span(ROOT, 0, "late root", 0, 301)];
    appendFileSync(join(app.home, "trace.jsonl"), late.map((line) => `${JSON.stringify(line)}\n`).join(""));
    await app.find("#runs", "late root");
    await app.settle();

    assert.deepEqual(await inSight(app), before);
    assert.match(await app.text("#detail"), /the very end/);
    await scrollTo(app, ".calls", 0);
    await app.find("[role=treeitem]", "parent");
    await app.find("[role=treeitem][aria-selected=true]", "tool-2.");
    assert.equal((await app.texts("[role=treeitem][aria-expanded=false]")).length, 1);
    await app.find("[role=treeitem][aria-expanded=false]", "step-1.");
  }));
