import assert from "node:assert/strict";
import { test } from "node:test";
import { waitFor, withWindow } from "./harness.mjs";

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
