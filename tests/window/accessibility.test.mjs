import assert from "node:assert/strict";
import { test } from "node:test";
import { withWindow } from "./harness.mjs";

test("axe-core finds nothing on any screen, in light or dark, at 1024 × 700", (t) =>
  withWindow({ size: [1024, 700] }, async (app) => {
    const check = (name, reach) =>
      t.test(name, async () => {
        await reach();
        await app.checkAccessibility();
        const overflow = await app.run(() => document.querySelector(".app").scrollWidth - innerWidth);
        assert.equal(overflow, 0, "the frame is wider than the window");
      });
    const show = async (run, view, ...keys) => {
      await app.keys("Escape");
      await app.openRun(run);
      await app.keys(view);
      await app.settle();
      await app.keys(...keys);
    };

    await check("first start", () => app.find("h1", "Drop your agent"));
    await app.click("button", "Try the examples");
    await check("a conversation", () => show("triage", "0", "j", "j", "Enter"));
    await check("timeline and a model's messages", () => show("triage", "1", "j"));
    await check("events and raw JSON", () => show("promo", "2", "j"));
    await check("a finding", () => show("promo", "1", "e"));
    await check("graph", () => show("report", "3"));
    await check("approvals", () => show("promo", "4"));
    await check("artifacts", () => show("promo", "5"));
    await check("overview", () => show("promo", "6"));
    await check("review", () => show("promo", "7"));
    await check("a saved question", () => app.command("Most expensive"));
    await check("completions", () => show("promo", "1", "/"));
    await check("the keys", () => show("promo", "1", "?"));
    await check("the palette", () => show("promo", "1", "Ctrl+k"));
  }));
