// Approvals and artifacts, one step beside the plain case.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, waitFor, withWindow } from "./harness.mjs";

const LOGS = "fixtures/window/verdicts";

/** The name of the first or a later file that a log's run made. */
function made(log, index = 0) {
  const events = readFileSync(join(root, LOGS, log), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return `${LOGS}/${events.filter(({ type }) => type === "artifact.created")[index].path}`;
}

test("every use of an approval is shown, and a wait is told as it stands", () =>
  withWindow({ args: [LOGS] }, async (app) => {
    await app.openRun("retry3");
    await app.keys("4");
    await app.find(".artifact-side-head .chip", "Published · v3");
    assert.deepEqual(await app.texts(".approval-use > b"), ["Attempted", "Published"]);
    await app.openRun("two-strays");
    assert.deepEqual(await app.texts(".approval-use .chip"), ["Differs", "Differs"]);
    await app.checkAccessibility();
    await app.openRun("album");
    await app.find(".approval-files", "2 files");
    assert.doesNotMatch(await app.text("#view"), /\["sha256/);
    await app.openRun("p-finished");
    await app.find("#view", "The run ended with no answer");
    await app.find("#view", "Login unanswered");
    assert.doesNotMatch(await app.text("#view"), /so far|Waiting/);

    for (const run of ["p-attempt", "p-reask"]) {
      await app.click("button", "Saved questions");
      await app.click("[role=menuitem]", "Pending approvals");
      await app.find(".answer tr", "p-finishedmergeeditornever answered");
      await app.click(".answer button", run);
      await app.find("h1", run);
      await app.find(".approval-verdict", "Pending");
      assert.match(await app.text("#view"), /\d+d \d+h so far/);
    }

    await app.openRun("valid");
    await app.keys("5");
    await app.click(".artifact-tile");
    await app.keys("Enter");
    await app.find("#detail", "contrast");
    assert.doesNotMatch(await app.text(".sheet"), /passed/i);
  }));

test("each file that is asked about gets its own answer, under its name", () =>
  withWindow({ args: [LOGS] }, async (app) => {
    await app.openRun("revoked");
    await app.keys("4");
    await app.find(".approval-verdict");
    await app.keys("h");
    const files = [
      made("album.jsonl", 1),
      made("two-strays.jsonl", 2),
      made("blocked.jsonl", 1),
      made("revoked.jsonl"),
    ];
    await app.drop("[role=dialog] .artifact-lookup", ...files);
    await waitFor("four answers", async () => (await app.texts(".artifact-answer")).length === 4);
    assert.deepEqual(
      await app.texts(".artifact-answer > .mono"),
      files.map((file) => file.split("/").pop()),
    );
    assert.deepEqual(await app.texts(".artifact-answer > b"), [
      "Yes, it was approved.",
      "No. It was used all the same.",
      "No. A call tried to use it, and failed.",
      "Not any more. It was approved, and later denied.",
    ]);
    await app.drop("[role=dialog] .artifact-lookup", `${LOGS}/artifacts`);
    await app.find(".artifact-lookup .text-error", "artifacts");
    await app.gone(".artifact-answer");
  }));

test("a recompressed picture shows no change, zooms in step, and is seen through alike in both themes", () =>
  withWindow({ args: [`${LOGS}/recompressed`] }, async (app) => {
    await app.openRun("noise");
    await app.keys("4");
    await app.find(".artifact-summary", "No visible difference");
    const grounds = [];
    for (const theme of ["light", "dark"]) {
      await app.theme(theme);
      grounds.push(await app.run(() => getComputedStyle(document.querySelector(".artifact-frame")).backgroundImage));
    }
    assert.deepEqual(
      grounds.map((ground) => ground.includes("rgb(212, 215, 222)")),
      [true, true],
    );

    /** The left edge and the width of each picture, from the middle of its side. */
    const placed = () =>
      [...document.querySelectorAll(".artifact-zoomed")].map((side) => {
        const [view, picture] = [side, side.querySelector("img")].map((part) => part.getBoundingClientRect());
        return [picture.x - view.x - view.width / 2, picture.width].map(Math.round);
      });
    await app.keys("w", "w");
    await app.find(".artifact-zoom", "4×");
    const [before] = await app.run(placed);
    const from = await app.middleOf(".artifact-zoomed");
    const [down, up] = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
    await app.pointer([{ type: "pointerMove", ...from }, down, { type: "pointerMove", ...from, x: from.x + 60 }, up]);
    const [a, b] = await app.run(placed);
    assert.deepEqual([a, b], Array(2).fill([before[0] + 60, before[1]]));
  }));
