import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor, withWindow, writeLog } from "./harness.mjs";
import { call, event } from "./logs.mjs";

const EXAMPLES = "fixtures/examples/graph";

async function openGraph(app, run) {
  await app.openRun(run);
  await app.keys("3");
  await app.find(".graph-node");
}

test("a run shows its figures, its red join and its amber loop, and a node leads to its call", () =>
  withWindow({ args: [`${EXAMPLES}/report`] }, async (app) => {
    await openGraph(app, "10:42");
    assert.match(await app.text(".graph-node", "write"), /32\.7s\$0\.309.*3/);
    await app.find(".graph-node[data-tone=error]", "3 of 4");
    await app.find(".graph-edge[data-tone=error][data-line=dashed]", "fetch_east → merge");
    await app.find(".graph-tag[data-tone=warning]", "lap 3 of 3 · $0.406 so far");
    await app.find(".graph-node[data-faint]", "escalate");

    await app.clickOn(".graph-node", "merge");
    await app.find("#detail", "fetch_east came back empty");
    await app.checkAccessibility();

    // An export is drawn in another font, so each text of a label must be held to its length.
    app.willPick(join(app.home, "laps.svg"));
    await app.command("Export the graph as SVG");
    await app.find(".notice", "Saved");
    const label = readFileSync(join(app.home, "laps.svg"), "utf8").match(
      /<text[^>]*>(lap 3 of 3| · \$0.406 so far)<\/text>/g,
    );
    assert.deepEqual(
      label.map((text) => text.includes("textLength")),
      [true, true],
    );

    await app.keys(",", ",", ",");
    await app.find(".graph-tag[data-tone=neutral]", "lap 2 of 3");
    await app.find(".graph-node[data-faint]", "publish");

    await app.keys("j", "Enter");
    await app.gone(".graph-node");
    await app.find("#detail", "write-2");
    await app.keys("3");
    await app.find(".graph-node[aria-pressed=true]", "write");
    await app.keys("Escape");
    await app.clickOn(".graph-node", "fetch_west");
    // The driver draws between two clicks, which on a slow machine takes too long for a double click.
    await app.run(() => document.body.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 })));
    await app.find("#detail", "fetch_west-1");
  }));

test("runs are drawn together, and the drawing is saved", () =>
  withWindow({ args: [`${EXAMPLES}/report`] }, async (app) => {
    await openGraph(app, "10:42");
    await app.click("button", "All runs");
    await app.find(".graph-corner", "3 runs of this graph");
    await app.find(".graph-tag", "rejected ×3");
    assert.match(await app.text(".graph-node", "write"), /\$0\.199worst \$0\.309/);

    const saved = async (format) => {
      const path = join(app.home, `saved.${format}`);
      app.willPick(path);
      await app.click("button", "Export the graph");
      await app.click("[role=menuitem]", format.toUpperCase());
      await app.find("body", `Saved ${path}`);
      return readFileSync(path);
    };
    const svg = String(await saved("svg"));
    assert.match(svg, /^<svg xmlns=.*>fetch_east</);
    assert.doesNotMatch(svg, /var\(|color\(|class=/);
    const png = await saved("png");
    assert.equal(png.toString("latin1", 1, 4), "PNG");
    assert.ok(png.readUInt32BE(16) > 1500 && png.length > 30_000, "it is large, and not blank");
  }));

test("an edge shows the state that crossed it, with its leak", () =>
  withWindow({ args: [`${EXAMPLES}/leak`] }, async (app) => {
    await openGraph(app, "blind-review");
    await app.clickOn(".graph-tag", "reasoning leaked");
    await app.find("#detail [data-leak]", "The policy says 30 days");
    assert.equal((await app.texts("#detail [data-leak]")).length, 1);
    await app.find("#detail .graph-term", "crossed");
    await app.checkAccessibility();
  }));

test("a graph file opens alone with its audit, which follows the file", () => {
  const text = readFileSync(join(import.meta.dirname, "../..", EXAMPLES, "five-defects/graph.json"), "utf8");
  const prepare = (home) => {
    writeFileSync(join(home, "draft.json"), text);
    return [join(home, "draft.json")];
  };
  return withWindow({ prepare }, async (app) => {
    await app.find("#detail", "5 defects");
    assert.equal((await app.texts(".graph-tag[data-kind=defect]")).length, 5);
    await app.checkAccessibility();
    await app.clickOn(".graph-tag", "Uncapped cycle");
    await app.find(".graph-node[aria-pressed=true]");
    await app.find("#detail .graph-note", "Uncapped cycle");
    await app.keys("Escape");
    writeFileSync(join(app.home, "draft.json"), text.replace('"id": "collect"', '"id": "collect", "expects": 2'));
    await app.find("#detail", "4 defects");
  });
});

test("a graph of 200 nodes opens legibly on its alert", () => {
  const visits = Array.from({ length: 200 }, (_, index) => ({
    type: index === 150 ? "node.failed" : "node.succeeded",
    node: `step_${index}`,
    call_id: index,
    at: 1772445600000 + 1000 * (2 * Math.floor(index / 5) + Math.min(index % 5, 1)),
    duration_ms: 500 + index,
  }));
  return withWindow({ prepare: (home) => [writeLog(home, "wide.jsonl", visits)] }, async (app) => {
    await openGraph(app, "wide");
    assert.equal((await app.texts(".graph-node")).length, 200);
    await app.find(".graph-minimap");
    const isLegible = () => {
      const { x, y, width, height } = document.querySelector(".graph-node[data-tone=error]").getBoundingClientRect();
      return width > 140 && document.elementFromPoint(x + width / 2, y + height / 2)?.closest(".graph-node");
    };
    await waitFor("the failed node to be in sight", () => app.run(isLegible));
    await app.resize(900, 600);
    await app.gone(".graph-minimap");
  });
});

test("a graph file that comes later is used, one that does not fit is explained, and another can be chosen", () => {
  const visits = ["plan", "write"].map((node, at) => event("node.succeeded", 100 * at, { node, call_id: node }));
  const events = [...visits, ...call("model", "gpt-4o", 150, 190, {}, { cost_usd: 0.5 })];
  return withWindow({ prepare: (home) => [writeLog(home, "late.jsonl", events)] }, async (app) => {
    const declare = (name, nodes) => writeFileSync(join(app.home, name), JSON.stringify({ nodes, edges: [] }));
    await openGraph(app, "late");
    await app.find(".graph-notes", "1 model call lies under no node");
    declare("graph.json", ["plan"]);
    await app.find(".graph-notes", "graph.json: this graph is not used for a run that visits write");
    await app.checkAccessibility();
    declare("graph.json", ["plan", "write", "beside"]);
    await app.find(".graph-node[data-faint]", "beside");

    declare("mine.json", ["plan", "write", "chosen"]);
    app.willPick(join(app.home, "mine.json"));
    await app.click("button", "Graph file");
    await app.click("[role=menuitem]", "Choose");
    await app.find(".graph-node[data-faint]", "chosen");
    await app.find(".graph-corner", "mine.json");
    await app.command("Undo the choice of graph");
    await app.find(".graph-node[data-faint]", "beside");
  });
});
