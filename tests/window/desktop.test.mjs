import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Desktop } from "./desktop.mjs";
import { root, waitFor, withWindow, writeLog } from "./harness.mjs";
import { call } from "./logs.mjs";

test("native dialogs open a log, suggest a safe name, and ask before they overwrite", () =>
  withWindow({ env: { RASTRO_PICKED: undefined } }, async (app) => {
    const desktop = new Desktop(app);
    const events = call("tool", "fetch", 0, 5).map((event) => ({ ...event, run_id: "team/nightly" }));
    await app.click("button", "Open file");
    await desktop.focus("^Open");
    await desktop.keys("ctrl+l");
    await desktop.fill(writeLog(app.home, "relatório 1.jsonl", events));
    await desktop.confirm("the dialog to close", async () => (await desktop.windows("^Open")).length === 0);
    await app.find("h1", "team/nightly");

    const zip = join(app.home, "kept.zip");
    writeFileSync(zip, "precious");
    await desktop.focus("^Rastro$");
    await app.command("Export the run");
    await desktop.focus("^Export");
    await waitFor("the suggested name", async () => (await desktop.fieldText()) === "team-nightly.zip");
    await desktop.fill(zip);
    const others = await desktop.windows(".*");
    async function answer(key) {
      await desktop.focus("^Export");
      const isNew = (id) => !others.includes(id);
      await desktop.confirm("the prompt", async () => (await desktop.windows(".*")).some(isNew));
      const prompt = await desktop.focus(".*", isNew);
      await desktop.keys(key);
      await waitFor("the prompt to close", async () => !(await desktop.windows(".*")).includes(prompt));
    }
    await answer("Escape");
    assert.equal(readFileSync(zip, "latin1"), "precious");
    await answer("alt+r");
    await app.find(".notice", zip);
    assert.match(readFileSync(zip, "latin1"), /^PK/);
  }));

test("files are dragged in from another program, and text goes through the clipboard both ways", () =>
  withWindow({}, async (app) => {
    const desktop = new Desktop(app);
    const folder = join(root, "fixtures/examples/approvals");
    await desktop.drag(folder, "h1", ".drop-veil");
    await app.openRun("promo");
    await app.keys("4");
    await app.find(".approval-verdict");
    await app.keys("h");
    await desktop.drag(join(folder, "artifacts/brunch-retouched.png"), "[role=dialog] .artifact-lookup", "[data-over]");
    await app.find(".artifact-answer", "No. It was used all the same.");

    await desktop.setClipboard(
      createHash("sha256")
        .update(readFileSync(join(folder, "artifacts/brunch.png")))
        .digest("hex"),
    );
    await desktop.focus("^Rastro$");
    await app.click("[role=dialog] input");
    await desktop.keys("ctrl+v");
    await app.find(".artifact-answer", "Yes, it was approved.");

    await app.keys("Escape");
    await app.click("button", "Saved questions");
    await app.click("[role=menuitem]", "Pending approvals");
    await app.click("button", "Copy the command");
    await app.find(".notice", "Copied");
    assert.equal(await desktop.clipboard(), await app.text(".answer code"));
  }));
