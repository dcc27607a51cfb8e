import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { withWindow, writeLog } from "./harness.mjs";
import { call, event } from "./logs.mjs";

test("a log's markup, links and remote images are text, and the page can reach no server", async (t) => {
  const hits = [];
  const server = createServer((request, response) => {
    hits.push(request.url);
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${server.address().port}`;

  const markup = `<img src="${address}/tag" onerror="window.ran=1"><script>window.ran=1</script>`;
  const prose = `![chart](${address}/image) [report](${address}/link) ${address}/bare\n\n${markup}`;
  const events = [
    event("run.started", 0, { name: markup, labels: { [markup]: markup } }),
    ...call("model", "writer", 1, 2, { input: markup }, { output: [{ role: "assistant", content: prose }] }),
    ...call("tool", markup, 3, 4, { args: { [markup]: markup } }, { output: markup }),
  ];

  await withWindow({ prepare: (home) => [writeLog(home, "markup.jsonl", events)] }, async (app) => {
    const liveElements = async () => {
      await app.settle();
      return app.texts("body :is(img[src^=http], a[href^=http], script, iframe)");
    };
    await app.find("h1", markup);
    await app.click(".tabs button", "Timeline");
    await app.settle();
    await app.keys("j");
    for (const text of [markup, `${address}/image`, `${address}/link`]) await app.find(".prose", text);
    await app.click(".prose p", "/link");
    assert.deepEqual(await liveElements(), []);
    await app.keys("j");
    await app.find("#detail h2", markup);
    await app.find(".json-line", markup);
    for (const view of "01234567") {
      await app.keys(view);
      assert.deepEqual(await liveElements(), []);
    }
    assert.equal(await app.run(() => window.ran), null);

    // Were markup ever to reach the page, the content policy and the navigation guards would still hold.
    const outcomes = await app.run(
      async (address, markup) => {
        const fails = (promise) =>
          promise.then(
            () => "allowed",
            () => "refused",
          );
        document.body.insertAdjacentHTML("beforeend", markup);
        const loaded = await fails(document.querySelector("body > img").decode());
        const fetched = await fails(fetch(`${address}/fetch`, { mode: "no-cors" }));
        const dialog = await fails(window.__TAURI_INTERNALS__.invoke("plugin:dialog|open", { options: {} }));
        window.open(`${address}/window`);
        location.href = `${address}/page`;
        return { loaded, fetched, dialog };
      },
      address,
      markup,
    );
    assert.deepEqual(outcomes, { loaded: "refused", fetched: "refused", dialog: "refused" });
    await app.keys("2");
    await app.find(".event", markup.slice(0, 20));
    assert.deepEqual(await app.run(() => [location.protocol, window.ran]), ["tauri:", null]);
  });

  await fetch(`${address}/control`);
  assert.deepEqual(hits, ["/control"]);
});
