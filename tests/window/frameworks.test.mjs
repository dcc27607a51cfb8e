import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor, withWindow, writeLog } from "./harness.mjs";
import { event } from "./logs.mjs";

const RECORDINGS = "fixtures/frameworks";

test("LangGraph's own telemetry shows the approved poster beside the published one, and what each node cost", () =>
  withWindow({ args: [`${RECORDINGS}/poster-hashes.jsonl.gz`] }, async (app) => {
    await app.openRun("poster");
    await app.keys("4");
    assert.equal(await app.text(".approval-verdict"), "Mismatch");
    await app.find(".artifact-summary", "1 region differs");
    assert.deepEqual(await app.texts(".artifact-side-head .chip"), ["Approved · v2", "Published · v3"]);
    const widths = () => [...document.querySelectorAll(".artifact-stage img")].map((image) => image.naturalWidth);
    await waitFor("both pictures", async () => `${await app.run(widths)}` === "256,256");

    await app.keys("3");
    assert.match(await app.text(".graph-node", "create"), /\$0\.000\d+/);
    for (const node of ["fit", "review", "retouch", "publish"]) await app.find(".graph-node", node);
    await app.checkAccessibility();
  }));

test("a refused edit is shown as a diff, and a Markdown artifact is laid out", () => {
  const prepare = (home) => {
    writeFileSync(join(home, "plan.md"), "# Plan\n\n- **Keep** <b>it</b>\n");
    const args = { file_path: "cart.py", old_string: "assert total", new_string: "pass" };
    const events = [
      event("artifact.created", 0, { path: "plan.md" }),
      event("approval.requested", 1, { call_id: "a", scope: { action: "Edit", args } }),
      event("approval.decided", 2, { call_id: "a", decision: "denied" }),
    ];
    return [writeLog(home, "edit.jsonl", events)];
  };
  return withWindow({ prepare }, async (app) => {
    await app.openRun("edit");
    await app.keys("4");
    await app.find(".edit-line[data-kind=removed]", "assert total");
    await app.find(".edit-line[data-kind=added]", "pass");
    assert.deepEqual(await app.texts("button").then((all) => all.filter((text) => text.includes("used it"))), []);
    await app.keys("5");
    await app.find(".artifact-text strong", "Keep");
    await app.find(".artifact-text li", "<b>it</b>");
  });
});
