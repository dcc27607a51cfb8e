// Times one scene in the real window, and prints its figures as JSON. Usage: window.mjs DESKTOP SCENE PATH [LOG]

import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const [desktop, scene, path, log] = process.argv.slice(2);
process.env.RASTRO_DESKTOP = desktop;
const { withWindow } = await import("../tests/window/harness.mjs");

const RUN = "#runs [role=option]";
const CALL = ".calls [role=treeitem] .call-name";
const TURN = ".conversation-row .said";
/** A run opens on its conversation if it has one, and else on its timeline. */
const FIRST_ROW = `.conversation-row, ${CALL}`;

/** The time at which an element is first drawn. It is watched from inside the page, which polling would slow. */
const drawnAt = (app, selector, text = "") =>
  app.run(
    async (selector, text) => {
      const isThere = () => [...document.querySelectorAll(selector)].some((it) => it.textContent.includes(text));
      while (!isThere()) await new Promise((resolve) => setTimeout(resolve, 5));
      await new Promise(requestAnimationFrame);
      return Date.now();
    },
    selector,
    text,
  );

/** From a click on the one run that has not been shown yet to its first rows in a view. */
async function openInView(app, key, selector) {
  await app.find(`${RUN}[aria-selected=true]`, "empty");
  await app.keys(key);
  await app.settle();
  const click = (run) => {
    document.querySelector(run).click();
    return Date.now();
  };
  const start = await app.run(click, `${RUN}[aria-selected=false]`);
  return { seconds: ((await drawnAt(app, selector)) - start) / 1000 };
}

async function showTimeline(app) {
  await drawnAt(app, FIRST_ROW);
  await app.keys("1");
  await drawnAt(app, CALL);
}

/** Starts the program anew, and gives the time at which that began. */
async function restart(app) {
  await app.quit();
  const start = Date.now();
  await app.start([]);
  return start;
}

const scenes = {
  /** From starting the program to its list of runs, or to its first screen if there are none. */
  async start(app) {
    const start = await restart(app);
    return { seconds: ((await drawnAt(app, `${RUN}, .first-start`)) - start) / 1000 };
  },

  /** From dropping a file to the list of runs, and to the first rows of the run that it shows. */
  async open(app) {
    await app.settle();
    const drop = (path) => {
      void window.__TAURI_INTERNALS__.invoke("ask", {
        name: "library.open_dropped",
        request: { paths: [path] },
        ticket: 0,
      });
      return Date.now();
    };
    const start = await app.run(drop, path);
    const seconds = async (selector) => ((await drawnAt(app, selector)) - start) / 1000;
    return { seconds: await seconds(RUN), to_rows: await seconds(FIRST_ROW) };
  },

  /** From starting the program to the last run, and the last call of that run. */
  async "last-row"(app) {
    const start = await restart(app);
    await showTimeline(app);
    for (const list of ["#runs [role=listbox]", ".calls"]) {
      await app.run((list) => document.querySelector(list).scrollTo(0, 1e9), list);
      await app.settle();
      if (!(await app.isInSight(`${list} [role]:last-child`))) throw new Error(`The end of ${list} is not in sight`);
    }
    return { seconds: (Date.now() - start) / 1000 };
  },

  /** From the key that opens the overview to its charts, and to its lists. */
  async overview(app) {
    await drawnAt(app, FIRST_ROW);
    await app.settle();
    const start = Date.now();
    await app.keys("6");
    const seconds = async (selector) => ((await drawnAt(app, selector)) - start) / 1000;
    return { seconds: await seconds(".overview-bar"), to_lists: await seconds("[data-busy=false] .overview-list") };
  },

  conversation: (app) => openInView(app, "0", TURN),
  timeline: (app) => openInView(app, "1", CALL),

  /** From writing a prompt into a followed Claude Code transcript to seeing it. The median of nine. */
  async "new-line"(app) {
    await openInView(app, "0", TURN);
    await app.click("[role=switch]", "Follow");
    const sessionId = readFileSync(log, "utf8").match(/"sessionId":"([^"]+)"/)[1];
    const waits = [];
    for (let line = 0; line < 9; line++) {
      await sleep(700 + 30 * line);
      await app.keys("End");
      await app.settle();
      const [start, content] = [Date.now(), `Go on, at ${Date.now()}.`];
      const prompt = { type: "user", sessionId, uuid: content, timestamp: new Date(), message: { content } };
      appendFileSync(log, `${JSON.stringify(prompt)}\n`);
      waits.push((await drawnAt(app, ".conversation-row", content)) - start);
    }
    return { seconds: waits.toSorted((a, b) => a - b)[4] / 1000 };
  },

  /** Queries for random places of the run, and then the gaps in a timer while keys pan, zoom, scroll and jump. */
  async move(app) {
    await showTimeline(app);
    await app.settle();
    const times = await app.run(async () => {
      const ask = ({ op, ...request }) =>
        window.__TAURI_INTERNALS__.invoke("ask", { name: `run.${op}`, request, ticket: 0 });
      const run_id = "run-000001";
      const scope = { run_id, filter: "", category: null, folded: false, toggled: [], hides_plain_spans: false };
      const { length_ms, calls } = await ask({ op: "minimap", run_id });
      const times = [];
      for (let step = 1; step <= 400; step++) {
        const share = (step * 0.6180339887) % 1;
        const [row, at_ms] = [Math.floor(share * calls), share * length_ms];
        const page = { start: row, count: 90 };
        const { call } = (await ask({ op: "timeline", scope, page: { start: row + 1, count: 1 }, during: null }))
          .rows[0];
        const request = [
          { op: "timeline", scope, page, during: null },
          { op: "timeline", scope, page, during: [at_ms / 2, at_ms] },
          { op: "row_at_time", scope, at_ms },
          { op: "row_of_call", scope, call },
        ][step % 4];
        const start = performance.now();
        await ask(request);
        times.push(performance.now() - start);
      }
      return times;
    });
    await app.run(() => {
      let last = performance.now();
      window.longestGap = 0;
      setInterval(() => {
        window.longestGap = Math.max(window.longestGap, performance.now() - last);
        last = performance.now();
      }, 2);
    });
    for (const key of "j w w w d d a PageDown PageDown End k f s s Home j f".split(" ")) {
      await app.keys(key);
      await app.settle();
    }
    const p95 = times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)];
    return { p95: p95 / 1000, longest_block: (await app.run(() => window.longestGap)) / 1000 };
  },
};

const env = scene === "open" ? {} : { RASTRO_HOME: path };
console.log(JSON.stringify(await withWindow({ env }, scenes[scene])));
