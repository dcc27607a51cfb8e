import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { root, withWindow } from "./harness.mjs";

test("a report from the run's menu opens in a browser with scripts off, whole and offline", async (context) => {
  const asked = [];
  const server = createServer((request, response) => response.end(void asked.push(request.url))).listen(0, "127.0.0.1");
  context.after(() => server.close());
  await once(server, "listening");
  const address = `http://127.0.0.1:${server.address().port}`;
  const markup = `<img src="${address}/tag"><script>fetch("${address}/script")</script> ![a](${address}/markdown)`;

  function prepare(home) {
    cpSync(join(root, "fixtures/examples/approvals"), join(home, "logs"), { recursive: true });
    const log = join(home, "logs/promo.jsonl");
    const events = readFileSync(log, "utf8").trim().split("\n").map(JSON.parse);
    for (const event of events) {
      if (event.type === "run.started") event.input = markup;
      if (event.type.endsWith(".succeeded")) event.output = markup;
    }
    writeFileSync(log, events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    return [log];
  }

  await withWindow({ prepare }, async (app) => {
    await app.find("#runs", "promo");
    await app.settle();
    app.willPick(join(app.home, "report.html"));
    await app.click("button", "More for this run");
    await app.click("[role=menuitem]", "Save a report…");
    await app.find("body", "its pictures are not");

    writeFileSync(join(app.home, "script.html"), `<title>off</title><script>document.title = "on"</script>`);
    await app.browse(join(app.home, "script.html"));
    assert.equal(await app.run(() => document.title), "off");

    await app.browse(join(app.home, "report.html"));
    const pictures = await app.run(() =>
      [...document.querySelectorAll(".error img")].map((image) => [image.naturalWidth > 0, image.src]),
    );
    assert.deepEqual(
      pictures.map(([isLoaded]) => isLoaded),
      [true, true],
    );
    assert.notEqual(pictures[0][1], pictures[1][1]);
    assert.equal(await app.text(".prompt"), markup);
    assert.match(await app.text(".prose"), /<script>fetch/);
    assert.equal(await app.run(() => document.querySelectorAll("script, [src^=http], [href^=http]").length), 0);
    assert.deepEqual(asked, []);
  });
});
