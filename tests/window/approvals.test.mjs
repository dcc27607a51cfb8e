import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, waitFor, withWindow } from "./harness.mjs";

const EXAMPLES = "fixtures/examples/approvals";

/** The natural sizes of the images that match, once there are so many and all have loaded. */
function loadedSizes(app, selector, count) {
  const sizes = (selector) =>
    [...document.querySelectorAll(selector)].map((image) => [image.naturalWidth, image.naturalHeight]);
  return waitFor(`${count} of ${selector} to load`, async () => {
    const found = await app.run(sizes, selector);
    return found.length === count && found.every(([width]) => width > 0) && found;
  });
}

test("the swapped poster stands beside the approved one, and the difference lies where the price is", () =>
  withWindow({ args: [EXAMPLES] }, async (app) => {
    await app.openRun("promo");
    await app.keys("4");
    assert.equal(await app.text(".approval-verdict"), "Mismatch");
    const poster = [1080, 1350];
    assert.deepEqual(await loadedSizes(app, ".artifact-stage img", 2), [poster, poster]);
    assert.deepEqual(await app.texts(".artifact-side-head .chip"), ["Approved · v2", "Published · v3"]);
    const [approved, published] = await app.texts(".artifact-side-head .artifact-hash");
    assert.match(`${approved} ${published}`, /^sha256:[0-9a-f]{8} sha256:[0-9a-f]{8}$/);
    assert.notEqual(approved, published);

    await app.find(".artifact-summary", "1 region differs");
    const inPixels = (outline) => {
      const [box, picture] = [outline, outline.parentElement].map((element) => element.getBoundingClientRect());
      const edges = [
        box.left - picture.left,
        box.top - picture.top,
        box.right - picture.left,
        box.bottom - picture.top,
      ];
      return edges.map((edge) => (edge * 1080) / picture.width);
    };
    const outline = await app.run(inPixels, await app.find(".artifact-outline[data-side=b]"));
    const price = [735, 881, 949, 997];
    assert.ok(
      outline.every((edge, side) => Math.abs(edge - price[side]) < 8),
      `${outline} is not ${price}`,
    );

    await app.keys("m");
    await app.find(".artifact-swipe");
    await app.keys("m");
    assert.deepEqual(await loadedSizes(app, "img[alt='The pixels that differ']", 1), [poster]);
    await app.keys("Enter");
    await app.find("#detail [data-marked]", published);
    await app.checkAccessibility();

    await app.keys("Escape", "h");
    await app.find("[role=dialog] input:focus");
    await app.type(approved);
    await app.find(".artifact-answer", "Yes, it was approved.");
    app.willPick(`${EXAMPLES}/artifacts/brunch-retouched.png`);
    await app.click("[role=dialog] button", "choose one");
    await app.find(".artifact-answer", "No. It was used all the same.");
  }));

test("a folder links what was missing, texts compare by line, and only pictures are served", () => {
  const prepare = (home) => {
    copyFileSync(join(root, EXAMPLES, "promo.jsonl"), join(home, "promo.jsonl"));
    return [join(home, "promo.jsonl")];
  };
  return withWindow({ prepare, size: [1024, 700] }, async (app) => {
    await app.openRun("promo");
    await app.keys("5");
    await app.find(".artifact-shelf", "5 not found");
    app.willPick(`${EXAMPLES}/artifacts`);
    await app.click(".artifact-shelf button", "Locate folder");
    assert.deepEqual((await loadedSizes(app, ".artifact-tile img", 3))[2], [205, 256]);

    await app.keys("j");
    await app.find(".artifact-text", "$18 a plate");
    await app.keys("j");
    await app.find("[data-change=added]", "$13 a plate");
    await app.find("[data-change=removed]", "$18 a plate");
    await app.checkAccessibility();

    const loads = async (path) => {
      const image = new Image();
      image.src = new URL(path, document.querySelector(".artifact-tile img").src);
      return image.decode().then(
        () => true,
        () => false,
      );
    };
    assert.equal(await app.run(loads, "?size=large"), true);
    assert.equal(await app.run(loads, `/${encodeURIComponent(join(root, EXAMPLES, "artifacts/brunch.png"))}`), false);
  });
});
