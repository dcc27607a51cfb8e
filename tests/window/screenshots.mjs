// Takes the pictures in docs/images/ from the examples. ImageMagick makes them small.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { root, withWindow } from "./harness.mjs";

await withWindow({ args: ["--demo"] }, async (app) => {
  async function take(name, theme, run, view, step) {
    await app.keys("Escape");
    await app.openRun(run);
    await app.keys(view);
    await app.settle();
    await step?.();
    await app.hover(".brand svg");
    await app.run(() => document.activeElement.blur());
    const path = join(root, "docs/images", `${name}.png`);
    await app.screenshot(path, { theme });
    execFileSync("convert", [path, "-strip", "+dither", "-colors", "255", `PNG8:${path}`]);
  }

  await take("conversation", "light", "fix-rounding", "0");
  await take("timeline", "light", "5m 20s", "1", () => app.click(".call[data-failed] .call-name"));
  await take("graph", "dark", "report", "3");
  await take("approvals", "light", "promo", "4");
  await take("overview", "light", "promo", "6");
  await take("events", "dark", "triage", "2", async () => {
    await app.search("depot");
    await app.settle();
    await app.keys("j");
  });
});
