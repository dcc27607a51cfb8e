import assert from "node:assert/strict";
import { test } from "node:test";
import { waitFor, withWindow } from "./harness.mjs";

const args = ["fixtures/examples/review"];

test("a sampled run is reviewed by keyboard, and its note is there after a restart", () =>
  withWindow({ args }, async (app) => {
    await app.find("#runs [role=option]");
    await app.keys("7");
    await app.click(".review-entry", "support-38");
    await app.find(".review-bar", "support-38");
    await app.find(".review-step");
    await app.keys("j", "j");
    await app.find("#detail h2", "get_order");
    await app.find("#detail .review-note-form");
    await app.keys("n");
    await app.type("Não precisava do pedido");
    await app.keys("Tab");
    await app.type("needless-call");
    await app.keys("Enter");
    await app.find("[aria-selected=true] .review-step", "needless-call");
    await app.checkAccessibility();
    await app.keys("r");
    await app.find(".review-queue", "1 of 9 reviewed");

    await app.restart();
    await app.find("#runs [role=option]");
    await app.keys("7");
    await app.find(".review-queue", "1 of 9 reviewed");
    await app.find(".review-entry[data-reviewed]", "support-38");
    await app.click(".segmented button", "Notes");
    await app.find(".review-note", "Não precisava do pedido");
    await app.click(".review-note button", "support-38");
    await app.find("#detail .review-note", "needless-call");
    await app.find("#detail h2", "get_order");

    await app.click(".segmented button", "Compare");
    await app.find(".review-bar", "They part at step 2");
    await app.find(".review-pair-detail", "args.order");
    await app.keys("J");
    await app.find(".review-pair-detail", "args.query");
    await app.keys("J");
    await app.find("[aria-selected=true] [data-change=added]", "search_help");
    await app.checkAccessibility();
  }));

test("a bar in the overview opens its runs", () =>
  withWindow({ args }, async (app) => {
    await app.find("#runs [role=option]");
    await app.keys("6");
    await app.find(".overview-totals", "48 runs");
    await app.find(".overview-list", "get_order");
    await app.checkAccessibility();

    await app.click(".overview-bar", "v2, 23 Feb");
    await waitFor("that day's two runs", async () => (await app.texts("#runs [role=option]")).length === 2);
    await app.gone(".overview");
    await app.keys("7");
    await app.find(".review-bar", "support-38");
    assert.deepEqual(await app.texts(".review-entry-id"), ["support-38", "support-37"]);

    await app.keys("Alt+ArrowLeft", "Alt+ArrowLeft");
    await app.click(".overview-list button", "Repeated call");
    await app.find(".review-pattern-run", "support-46");
    assert.equal((await app.texts(".review-pattern-run")).length, 5);
    await app.checkAccessibility();
  }));

const secondClick = (button) => button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 }));

test("the second click of a double click marks no further run, and deletes no note", () =>
  withWindow({ args }, async (app) => {
    await app.find("#runs [role=option]");
    await app.keys("7");
    await app.click(".review-entry", "support-38");
    await app.click(".review-bar button", "Mark reviewed");
    await app.find(".review-queue", "1 of 9 reviewed");
    await app.run(secondClick, await app.find(".review-bar button", "Mark reviewed"));

    await app.click(".review-bar button", "Run notes");
    await app.click("#detail textarea");
    await app.type("Keep me");
    await app.click("#detail button", "Add note");
    await app.click(".review-note button", "Delete this note");
    await app.run(secondClick, await app.find(".review-note button", "Delete for good"));
    await app.settle();
    await app.find(".review-queue", "1 of 9 reviewed");
    await app.find(".review-note", "Keep me");
  }));

test("a limit on the library says what it would delete, and asks", () =>
  withWindow({ args }, async (app) => {
    await app.find(".status-count", "48 runs");
    await app.click("button", "Settings");
    await app.click("[role=dialog] .segmented button", "Retention");
    await app.click(".settings-limit input");
    await app.type("1");
    await app.keys("Enter");
    await app.find("[role=dialog]", "48 runs and 0 notes will be deleted");
    await app.find(".settings-library", app.home);
    await app.checkAccessibility();
    await app.find(".status-count", "48 runs");
    await app.click("[role=dialog] button", "Save, and delete 48 runs");
    await app.find("body", "Deleted 48 runs");
  }));
