// The real window with the real backend, in a scratch home and on a display of its own.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { startDriver, waitFor } from "./driver.mjs";

export { freePort, waitFor } from "./driver.mjs";

export const root = resolve(import.meta.dirname, "../..");
export const application =
  process.env.RASTRO_DESKTOP ?? resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/rastro-desktop");

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const KEYS = {
  Backspace: "\uE003",
  Tab: "\uE004",
  Enter: "\uE007",
  Shift: "\uE008",
  Ctrl: "\uE009",
  Alt: "\uE00A",
  Escape: "\uE00C",
  Space: " ",
  PageUp: "\uE00E",
  PageDown: "\uE00F",
  End: "\uE010",
  Home: "\uE011",
  ArrowLeft: "\uE012",
  ArrowUp: "\uE013",
  ArrowRight: "\uE014",
  ArrowDown: "\uE015",
};

/**
 * Opens the window, hands it to `use`, and leaves nothing behind.
 *
 * `args` are the application's, with paths from the repository's root. `prepare(home)` runs first, and may return more.
 */
export async function withWindow({ args = [], size = [1440, 900], env = {}, prepare } = {}, use) {
  const home = mkdtempSync(join(tmpdir(), "rastro-window-"));
  let app;
  try {
    const more = await prepare?.(home);
    process.chdir(root);
    const driver = await startDriver({
      PATH: process.env.PATH,
      LANG: "C.UTF-8",
      TZ: "UTC",
      HOME: home,
      RASTRO_HOME: join(home, "library"),
      TMPDIR: home,
      RASTRO_UI_DIR: join(root, "ui/dist"),
      RASTRO_PICKED: join(home, "picked"),
      NO_AT_BRIDGE: "1",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
      ...env,
    });
    app = new App(driver, home, size);
    await app.start([...args, ...(Array.isArray(more) ? more : [])]);
    return await use(app);
  } catch (error) {
    await app?.screenshot(join(root, "target/window-failure.png")).catch(() => {});
    throw error;
  } finally {
    await app?.quit().catch(() => {});
    app?.driver.stop();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Writes events as a log, and returns its path. `spoil` may change its text first. */
export function writeLog(folder, name, events, spoil = (text) => text) {
  const path = join(folder, name);
  writeFileSync(path, spoil(events.map((event) => `${JSON.stringify(event)}\n`).join("")));
  return path;
}

class App {
  constructor(driver, home, size) {
    Object.assign(this, { driver, home, size });
  }

  send(method, path, body) {
    return this.driver.send(method, `/session/${this.session}${path}`, body);
  }

  async start(args) {
    const capabilities = { alwaysMatch: { "tauri:options": { application, args } } };
    this.session = (await this.driver.send("POST", "/session", { capabilities })).sessionId;
    await this.find("#root > *");
    await this.resize(...this.size);
  }

  quit() {
    return this.send("DELETE", "");
  }

  /** Closes the application and starts it again on the same library. */
  async restart(args = []) {
    await this.quit();
    await this.start(args);
  }

  /** Leaves the application for WebKit's own browser, with the page's scripts off, and opens a file there. */
  async browse(path) {
    await this.quit();
    const libraries = readdirSync("/usr/lib").map((folder) => join("/usr/lib", folder, "webkit2gtk-4.1/MiniBrowser"));
    const options = {
      application: libraries.find(existsSync),
      args: ["--automation", "--enable-javascript-markup=false"],
    };
    const capabilities = { alwaysMatch: { "tauri:options": options } };
    this.session = (await this.driver.send("POST", "/session", { capabilities })).sessionId;
    await this.send("POST", "/url", { url: pathToFileURL(path).href });
  }

  async resize(width, height) {
    if (await this.run((w, h) => innerWidth === w && innerHeight === h, width, height)) return;
    await this.send("POST", "/window/rect", { width, height });
    await waitFor("the new size", () => this.run((w) => innerWidth === w, width));
  }

  /** Runs a function in the page. It may be async, and sees only its arguments. */
  run(script, ...args) {
    return this.send("POST", "/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  /** Waits for an element that matches the selector and holds the text, in its content or its label. */
  find(selector, text = "", patienceMs = undefined) {
    const search = (selector, text) =>
      [...document.querySelectorAll(selector)].find(
        (element) => element.textContent.includes(text) || element.ariaLabel?.includes(text),
      );
    return waitFor(`${selector} with "${text}"`, () => this.run(search, selector, text), patienceMs);
  }

  gone(selector) {
    return waitFor(`${selector} to go`, async () => (await this.texts(selector)).length === 0);
  }

  /** The text of every element that matches, now. */
  texts(selector) {
    return this.run(
      (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent),
      selector,
    );
  }

  async text(selector, holding) {
    return this.run((element) => element.textContent, await this.find(selector, holding));
  }

  /** Clicks the middle of an element with the pointer. WebKit's driver clicks no SVG element by itself. */
  async clickOn(selector, text) {
    await this.settle();
    const click = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
    await this.pointer([{ type: "pointerMove", ...(await this.middleOf(selector, text)) }, ...click]);
  }

  async middleOf(selector, text) {
    const middle = (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    };
    return this.run(middle, await this.find(selector, text));
  }

  /** Tells the page that files were dropped on an element, as the system does. */
  async drop(selector, ...paths) {
    const payload = { paths: paths.map((path) => resolve(root, path)), position: await this.middleOf(selector) };
    const emit = (payload) =>
      window.__TAURI_INTERNALS__.invoke("plugin:event|emit", { event: "tauri://drag-drop", payload });
    await this.run(emit, payload);
  }

  /** Whether the middle of an element is on screen, and not scrolled or clipped away. */
  async isInSight(selector) {
    const isShown = (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return document.elementsFromPoint(x + width / 2, y + height / 2).includes(element);
    };
    return this.run(isShown, await this.find(selector));
  }

  /** Finds an element and scrolls to it, which WebKit's driver does not do inside a panel. */
  async reach(selector, text) {
    const element = await this.find(selector, text);
    await this.run((element) => element.scrollIntoView({ block: "nearest" }), element);
    return element;
  }

  click(selector, text) {
    return waitFor(`a click on ${selector} with "${text ?? ""}"`, async () => {
      await this.send("POST", `/element/${(await this.reach(selector, text))[ELEMENT]}/click`, {});
      return true;
    });
  }

  async hover(selector, text) {
    const origin = await this.reach(selector, text);
    await this.pointer([{ type: "pointerMove", origin, x: 0, y: 0 }]);
  }

  /** Performs WebDriver's pointer actions. */
  pointer(actions) {
    return this.send("POST", "/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  /** Presses keys one after another: `keys("j", "Enter", "Ctrl+k")`. */
  async keys(...chords) {
    for (const chord of chords) {
      const held = chord.split(/\+(?=.)/).map((key) => KEYS[key] ?? key);
      const actions = [
        ...held.map((value) => ({ type: "keyDown", value })),
        ...held.toReversed().map((value) => ({ type: "keyUp", value })),
      ];
      await this.send("POST", "/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
    }
  }

  /** Types into what has the focus. */
  async type(text) {
    const focused = await this.send("GET", "/element/active");
    await this.send("POST", `/element/${focused[ELEMENT]}/value`, { text });
  }

  /** Replaces the filter in the search box. */
  async search(filter) {
    await this.click("#search");
    await this.keys("Ctrl+a", "Backspace");
    if (filter) await this.type(filter);
    await this.keys("Enter");
    await this.gone("#search:focus");
  }

  /** Runs the command of the palette that has this in its title. */
  async command(title) {
    await this.gone("[role=dialog]");
    await this.keys("Ctrl+k");
    await this.find("[role=dialog] input:focus");
    await this.type(title);
    await this.find("#palette [aria-selected=true][id^=command]", title);
    await this.keys("Enter");
    await this.gone("#palette");
  }

  /** Opens the first run in the list whose row holds the text. */
  async openRun(text) {
    await this.click("#runs [role=option]", text);
    await this.find("#runs [aria-selected=true]", text);
    await this.settle();
  }

  /** Sets what the next file dialog answers, since WebDriver cannot operate one. */
  willPick(...paths) {
    writeFileSync(join(this.home, "picked"), paths.map((path) => resolve(root, path)).join(delimiter));
  }

  /** Waits until nothing is loading, and the page is drawn. */
  async settle() {
    const isQuiet = async () => {
      for (let frame = 0; frame < 6; frame++) {
        await new Promise(requestAnimationFrame);
        if (document.documentElement.dataset.busy !== "false") return false;
      }
      return (
        document.fonts.status === "loaded" &&
        [...document.images].every((image) => image.complete || image.loading === "lazy")
      );
    };
    await waitFor("the window to settle", () => this.run(isQuiet));
  }

  theme(theme) {
    return this.run((theme) => document.documentElement.setAttribute("data-theme", theme), theme);
  }

  async screenshot(path, { theme } = {}) {
    if (theme) await this.theme(theme);
    await this.settle().catch(() => {});
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Buffer.from(await this.send("GET", "/screenshot"), "base64"));
  }

  /** Fails on anything that axe-core finds, in light or dark. */
  async checkAccessibility() {
    if (!(await this.run(() => "axe" in window))) {
      const script = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
      await this.send("POST", "/execute/sync", { script, args: [] });
    }
    const audit = async () => {
      const { violations } = await window.axe.run({ resultTypes: ["violations"] });
      return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`),
      );
    };
    for (const theme of ["dark", "light"]) {
      await this.theme(theme);
      await this.settle();
      const problems = await this.run(audit);
      assert.equal(problems.length, 0, `In ${theme}:\n${problems.join("\n")}`);
    }
  }
}
