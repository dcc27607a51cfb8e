import assert from "node:assert/strict";
import { test } from "node:test";
import { observation, PUBLIC_KEY, startLangfuse } from "../remotes/stores/langfuse.mjs";
import { SECRET } from "../remotes/support.mjs";
import { withWindow } from "./harness.mjs";

const HOUR_AGO = Date.now() - 3_600_000;
const trace = (name, start, level) => [
  observation(name, `${name}-agent`, start, 4000, { type: "AGENT", name }),
  observation(name, `${name}-tool`, start + 100, 900, {
    type: "TOOL",
    name: "charge_card",
    parentObservationId: `${name}-agent`,
    level,
  }),
];
const OBSERVATIONS = [
  ...trace("refund", HOUR_AGO, "ERROR"),
  ...trace("browse", HOUR_AGO - 60_000, "DEFAULT"),
  ...trace("exchange", HOUR_AGO - 120_000, "ERROR"),
];

test("a store is added and searched, and a chosen trace is pulled and opened", async (t) => {
  let intercept = () => false;
  const store = await startLangfuse(t, OBSERVATIONS, { intercept: (...args) => intercept(...args) });
  await withWindow({ env: { STORE_SECRET: SECRET } }, async (app) => {
    await app.click(".status-bar button:enabled", "Remote");
    await app.click(".segmented button", "Langfuse");
    for (const [name, value] of Object.entries({
      name: "team",
      url: store.url,
      user: PUBLIC_KEY,
      secret_env: "STORE_SECRET",
    })) {
      await app.click(`input[name=${name}]`);
      await app.type(value);
    }
    await app.checkAccessibility();
    await app.click(".dialog-actions button", "Add");
    await app.click("[role=dialog] [role=switch]", "Only failed");
    assert.equal(store.connections, 0, "nothing connects before Search");

    intercept = (_, response) => response.writeHead(401).end();
    await app.click("[role=dialog] button", "Search");
    await app.find("[role=dialog] [role=alert]", "authentication failed");
    intercept = () => false;
    await app.click("[role=dialog] button", "Search");
    await app.find("[role=dialog] [role=status]", "2 traces match");
    assert.deepEqual(await app.texts(".remote-traces tbody label .clip"), ["refund", "exchange"]);
    await app.click(".remote-traces label", "exchange");
    await app.checkAccessibility();

    intercept = (_, response) => response.writeHead(429, { "retry-after": "100" }).end();
    await app.click(".dialog-actions button", "Pull 1 trace");
    await app.find(".dialog-actions", "The store is busy");
    await app.click(".dialog-actions button", "Cancel");
    await app.find("body", "Cancelled. Nothing was stored.");

    intercept = () => false;
    await app.click(".dialog-actions button", "Pull 1 trace");
    await app.gone("[role=dialog]");
    await app.find("h1", "exchange");
    await app.click(".tabs button", "Timeline");
    await app.find("#centre", "charge_card");
    assert.equal((await app.texts("#runs [role=option]")).length, 1);
  });
});
