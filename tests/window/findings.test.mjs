import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor, withWindow, writeLog } from "./harness.mjs";

const POST = { args: ["fixtures/examples/findings/post.jsonl"] };

async function choose(app, entry) {
  await app.click(".findings-chips .button");
  await app.click("[role=menuitem]", entry);
}

test("the keyboard alone leads from a finding to its evidence", () =>
  withWindow(POST, async (app) => {
    await app.find(".findings-chips", "Partial effect");
    await app.keys("e", "e");
    await app.find("#detail .finding", "prepare_image created an artifact and then timed out");
    await app.find("#detail .finding .evidence", "artifact.created");

    await app.keys("v", "v");
    await app.find("#detail h2", "artifact.created");
    await app.find("#detail", "artifacts/iced-latte.png");

    await app.keys("E");
    await app.find("#detail .finding", "The output of search_menu was cut");
    await app.checkAccessibility();
  }));

test("a dismissed finding stays away until it is restored", () =>
  withWindow(POST, async (app) => {
    await app.click(".findings-chips .chip", "Truncated output");
    await app.click("#detail .finding button", "Dismiss");
    await app.gone("#detail .finding");
    await app.restart();
    await app.find(".findings-chips", "Partial effect");
    assert.deepEqual(await app.texts(".findings-chips .chip"), ["Partial effect", "Duplicate effect"]);
    await choose(app, "Restore “Truncated output”");
    await app.find(".findings-chips .chip", "Truncated output");
  }));

test("a run is saved as a test, whose rules then show their breaches", () =>
  withWindow(POST, async (app) => {
    await app.find(".findings-chips", "Partial effect");
    app.willPick(app.home);
    await choose(app, "Save as test");
    await app.find("body", "Saved as a test");
    const saved = join(app.home, "post-iced-latte");
    assert.match(readFileSync(join(saved, "input.json"), "utf8"), /iced latte/);

    writeFileSync(join(app.home, "typo.toml"), "[[rule]]\nname = 'r'\nat_mots = 1\n");
    app.willPick(join(app.home, "typo.toml"));
    await choose(app, "Load rules");
    await app.find("body", "typo.toml:3");

    app.willPick(join(saved, "rules.toml"));
    await choose(app, "Load rules");
    await app.click(".findings-chips .chip", "Rule: does not happen again");
    await app.find("#detail .finding", "The run breaks this rule: the run has duplicate-effect and partial-effect.");
  }));

test("settings price a model on the spot and turn a finding off", () => {
  const call = { type: "model.succeeded", call_id: "m", model: "house-model", duration_ms: 900, truncated: true };
  const event = { ...call, at: "2026-03-02T10:00:00Z", usage: { input_tokens: 500_000, output_tokens: 0 } };
  return withWindow({ prepare: (home) => [writeLog(home, "house.jsonl", [event])] }, async (app) => {
    await app.click(".findings-chips .chip", "Truncated output");
    await app.click("#detail button", "Set a price");
    await app.find(".settings-price input:focus");
    await app.keys("3", "Enter");
    await app.find("[role=dialog] [role=alert]", "house-model needs an input and an output price");
    await app.checkAccessibility();
    await app.keys("Tab", "9", "Enter");
    await app.find(".run-header", "$1.50");

    await app.click("button", "Settings");
    await app.click("[role=switch]", "Truncated output");
    await app.checkAccessibility();
    await app.click("[role=dialog] button", "Save");
    await app.gone(".findings-chips .chip");
    const settings = () => readFileSync(join(app.home, "library/settings.toml"), "utf8");
    await waitFor("the saved settings", () =>
      ['"truncated-output"', "house-model"].every((it) => settings().includes(it)),
    );
  });
});
