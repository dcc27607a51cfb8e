// Opens logs in the real window, takes some steps and saves a screenshot.

import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { withWindow } from "./harness.mjs";

const HELP = `node tests/window/look.mjs [STEP…] [--size 1024x700] [LOG…]

With no log it shows the examples. The steps are taken in order:
  --run TEXT             open the run whose row holds this text
  --keys "3 j Ctrl+k"    press keys
  --type TEXT            type into what has the focus
  --search FILTER        search
  --click "CSS::TEXT"    click an element; the text is optional. So is --hover
  --dark, --light        change the theme
  --to FILE.png          save a screenshot`;

const text = { type: "string" };
const flag = { type: "boolean" };
const { values, positionals, tokens } = parseArgs({
  options: {
    run: text,
    keys: text,
    type: text,
    search: text,
    click: text,
    hover: text,
    to: text,
    size: text,
    dark: flag,
    light: flag,
    help: flag,
  },
  allowPositionals: true,
  tokens: true,
});

if (values.help || !values.to) {
  console.log(HELP);
} else {
  const here = process.cwd();
  const args = positionals.length ? positionals.map((path) => resolve(path)) : ["--demo"];
  await withWindow({ args, size: values.size?.split("x").map(Number) }, async (app) => {
    const steps = {
      run: (text) => app.openRun(text),
      keys: (keys) => app.keys(...keys.split(" ")),
      type: (text) => app.type(text),
      search: (filter) => app.search(filter),
      click: (target) => app.click(...target.split("::")),
      hover: (target) => app.hover(...target.split("::")),
      dark: () => app.theme("dark"),
      light: () => app.theme("light"),
      to: (path) => app.screenshot(resolve(here, path)),
    };
    for (const { name, value } of tokens) {
      await app.settle();
      await steps[name]?.(value);
    }
  });
}
