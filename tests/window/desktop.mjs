// What lies around the window, on the test's own display: native dialogs, dragging from another program, the clipboard.

import { execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { waitFor } from "./driver.mjs";

const execute = promisify(execFile);

export class Desktop {
  constructor(app) {
    this.app = app;
    this.env = {
      PATH: process.env.PATH,
      LANG: "C.UTF-8",
      HOME: app.home,
      DISPLAY: app.driver.display,
      NO_AT_BRIDGE: "1",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
    };
  }

  async run(program, ...args) {
    return (await execute(program, args.map(String), { env: this.env, timeout: 10_000 })).stdout;
  }

  /** The ids of the windows on screen whose title matches. */
  async windows(title) {
    const found = await this.run("xdotool", "search", "--onlyvisible", "--name", title).catch(() => "");
    return found.split("\n").filter(Boolean);
  }

  /** Waits for a window, and gives it the keyboard, which no window manager is there to do. */
  async focus(title, isWanted = () => true) {
    const id = await waitFor(`the window "${title}"`, async () => (await this.windows(title)).find(isWanted));
    await this.run("xdotool", "windowfocus", "--sync", id, "mousemove", "--window", id, 5, 5);
    return id;
  }

  closed(title) {
    return waitFor(`"${title}" to close`, async () => (await this.windows(title)).length === 0);
  }

  keys(...chords) {
    return this.run("xdotool", "key", ...chords);
  }

  /** Presses Enter in a dialog until it acts: GTK ignores the key while it still looks at what was typed. */
  confirm(what, outcome) {
    return waitFor(what, async () => {
      await this.keys("Return");
      return waitFor(what, outcome, 3000);
    });
  }

  /** Pastes over the text of a dialog's field. Typing would race with the field's completion. */
  async fill(text) {
    await this.setClipboard(text);
    await waitFor("the field to hold the text", async () => {
      await this.keys("ctrl+a", "ctrl+v");
      return (await this.fieldText()) === text;
    });
  }

  /** Selecting a text in X makes it the primary selection. */
  async fieldText() {
    await this.keys("ctrl+a");
    return this.run("xclip", "-out", "-selection", "primary");
  }

  clipboard() {
    return this.run("xclip", "-out", "-selection", "clipboard");
  }

  /** xclip stays to serve the text, until another program takes the clipboard or the display closes. */
  async setClipboard(text) {
    spawn("xclip", ["-selection", "clipboard"], { env: this.env, stdio: ["pipe", "ignore", "ignore"] }).stdin.end(text);
    await waitFor("the clipboard", async () => (await this.clipboard()) === text);
  }

  /** Drags a file from another program to the middle of an element, and lets go once `isOver` is in the page. */
  async drag(path, selector, isOver) {
    const program = join(this.app.home, "drag-source");
    if (!existsSync(program)) {
      const flags = (await this.run("pkg-config", "--cflags", "--libs", "gtk+-3.0")).trim().split(/\s+/);
      await execute("cc", [join(import.meta.dirname, "drag-source.c"), "-o", program, ...flags]);
    }
    const [window, { x, y }] = [await this.focus("^Rastro$"), await this.app.middleOf(selector)];
    const source = spawn(program, [path], { env: this.env, stdio: "ignore" });
    try {
      const from = await this.focus("^Drag source$");
      await this.run("xdotool", "mousedown", 1, "sleep", 0.2, "mousemove", "--window", from, 60, 60);
      let nudge = 0;
      await waitFor("the page to see the drag", async () => {
        await this.run("xdotool", "mousemove", "--window", window, x + (nudge++ % 2), y);
        return (await this.app.texts(isOver)).length > 0;
      });
      await this.run("xdotool", "mouseup", 1);
      await this.app.gone(isOver);
    } finally {
      source.kill();
    }
    await this.closed("^Drag source$");
  }
}
