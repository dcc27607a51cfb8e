import assert from "node:assert/strict";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor, withWindow, writeLog } from "./harness.mjs";
import { call, event } from "./logs.mjs";

test("from the first start: the examples and back, a file that is no log, skipped lines, export and Forget", () =>
  withWindow({}, async (app) => {
    await app.click("button", "Try the examples");
    await app.find("#runs [role=option]", "triage");
    await app.click("button", "Back to my library");
    await app.find("h1", "Drop your agent");

    writeFileSync(join(app.home, "letter.txt"), "Dear reader,\n");
    app.willPick(join(app.home, "letter.txt"));
    await app.click("button", "Open file");
    await app.find(".notice[role=alert]", "letter.txt");
    await app.click(".notice button");

    const log = writeLog(app.home, "torn.jsonl", call("tool", "fetch", 0, 5), (text) =>
      text.replace("\n", "\nnot JSON\n"),
    );
    app.willPick(log);
    await app.click("button", "Open file");
    await app.find("h1", "torn");
    await app.click(".status-bar button", "1 line skipped");
    assert.match(await app.text(".skipped tbody tr"), /^torn\.jsonl2\S/);
    await app.keys("Escape");

    const zip = join(app.home, "run.zip");
    app.willPick(zip);
    await app.command("Export the run");
    await waitFor("the export", () => existsSync(zip));
    await app.command("Forget the run");
    await app.click("[role=dialog] button", "Keep it");
    await app.command("Forget the run");
    await app.click("[role=dialog] button", "Forget for good");
    await app.find("h1", "Drop your agent");

    await app.drop("h1", zip);
    await app.find(".calls [role=treeitem]", "fetch");
  }));

test("the search box completes and points at faults; questions lead to runs; searches and UTC are kept", () =>
  withWindow(
    { args: ["fixtures/examples/basics", "fixtures/examples/findings"], env: { TZ: "Asia/Tokyo" } },
    async (app) => {
      const typed = () => app.run(() => document.getElementById("search").value);
      await app.find(".run-id", "19:31:00");
      await app.keys("/");
      await app.type("too");
      await app.find("#suggestions > :first-child", "tool:");
      await app.keys("Tab");
      await app.type("get_o");
      await app.find("#suggestions > :first-child", "tool:get_order");
      await app.keys("Tab");
      assert.equal(await typed(), "tool:get_order");
      await app.type(" ) x");
      assert.equal(await app.text(".search-problem mark"), ")");

      await app.search("tool:edit_file name:fix-rounding");
      await app.find("h1", "fix-rounding");
      assert.equal((await app.texts("#runs [role=option]")).length, 1);
      await app.command("Save this search");
      await app.find("[role=dialog] input.field:focus");
      await app.type("Edits");
      await app.keys("Enter");
      await app.gone("[role=dialog]");
      await app.click("[role=switch]", "UTC");
      await app.find(".run-id", "08:40:00");

      await app.restart();
      await app.find(".run-id", "10:31:00");
      await app.click("button", "Saved questions");
      await app.click("[role=menuitem]", "Failures by tool");
      await app.click(".answer button", "prepare_image");
      await app.find(".calls [role=treeitem]", "prepare_image");
      await app.command("Search: Edits");
      await app.find("h1", "fix-rounding");
    },
  ));

test("the selection stays on its call when earlier events arrive", () =>
  withWindow({ prepare: (home) => [writeLog(home, "live.jsonl", call("tool", "chosen", 500, 600))] }, async (app) => {
    await app.click(".calls [role=treeitem]", "chosen");
    await app.find("#detail h2", "chosen");
    const log = join(app.home, "live.jsonl");
    appendFileSync(log, `${JSON.stringify(event("tool.requested", 0, { call_id: "x", tool: "earlier" }))}\n`);
    app.willPick(log);
    await app.keys("Ctrl+o");
    await app.find(".calls [role=treeitem]", "earlier");
    await app.settle();
    assert.equal(await app.text(".calls [aria-selected=true] .call-name"), "chosen");
    assert.equal(await app.text("#detail h2"), "chosen");
  }));

test("a library that cannot be opened is explained, and the examples still open", () =>
  withWindow(
    { prepare: (home) => writeFileSync(join(home, "library"), "a file where the folder should be") },
    async (app) => {
      await app.find("[role=alert]", "library");
      await app.click("button", "Try the examples");
      await app.find("#runs [role=option]", "triage");
    },
  ));
