// Starts a display, tauri-driver and the application, and speaks WebDriver to them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** Calls `attempt` until it gives something truthy. */
export async function waitFor(what, attempt, patienceMs = PATIENCE_MS) {
  const deadline = Date.now() + patienceMs;
  let cause;
  while (Date.now() < deadline) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const running = new Set();

/** Each child leads its own process group, so that stopping it stops all that it started and nothing else. */
async function start(command, args, options) {
  const child = spawn(command, args, { ...options, detached: true });
  await once(child, "spawn");
  running.add(child);
  return child;
}

function stop(child) {
  if (running.delete(child) && child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
}

process.on("exit", () => running.forEach(stop));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export async function startDriver(env) {
  // A server that resets when its last window closes can refuse the application as it starts again.
  const screen = ["-displayfd", "3", "-screen", "0", "1920x1200x24", "-nolisten", "tcp", "-noreset"];
  const xvfb = await start("Xvfb", screen, { stdio: ["ignore", "ignore", "ignore", "pipe"] });
  const display = `:${String(await once(xvfb.stdio[3], "data")).trim()}`;
  const port = await freePort();
  const ports = ["--port", port, "--native-port", await freePort()].map(String);
  const stdio = ["ignore", "ignore", process.env.RASTRO_TEST_LOG ? "inherit" : "ignore"];
  const driver = await start("tauri-driver", ports, { env: { ...env, DISPLAY: display }, stdio });

  async function send(method, path, body) {
    const request = { method, body: body && JSON.stringify(body), signal: AbortSignal.timeout(4 * PATIENCE_MS) };
    const { value } = await (await fetch(`http://127.0.0.1:${port}${path}`, request)).json();
    if (value?.error) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }
  const stopBoth = () => [driver, xvfb].forEach(stop);
  await waitFor("tauri-driver", () => send("GET", "/status")).catch((error) => {
    stopBoth();
    throw error;
  });
  return { send, display, stop: stopBoth };
}
