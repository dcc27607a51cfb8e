// `rastro` in a scratch home, and the servers that it is tried against. All of them are on loopback.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const root = resolve(import.meta.dirname, "../..");
const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/** The password or key of every store. Phoenix wants 32 characters with a digit. */
export const SECRET = ["not", "a", "real", "secret", "0".repeat(20)].join("-");
/** The flags that lift the default period. */
export const EVER = ["--since", "2020-01-01"];

const scratch = mkdtempSync(join(tmpdir(), "rastro-remotes-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function scratchFile(name, content) {
  const path = join(mkdtempSync(join(scratch, "file-")), name);
  writeFileSync(path, content);
  return path;
}

/** A user with an empty library. */
export class User {
  home = mkdtempSync(join(scratch, "home-"));
  env = { HOME: this.home, TMPDIR: this.home, RASTRO_HOME: join(this.home, "library"), STORE_SECRET: SECRET };

  /** One who has a remote named `store`. */
  static async of(kind, url, ...flags) {
    const user = new User();
    await user.ok("remote", "add", "store", kind, url, "--secret-env", "STORE_SECRET", ...flags);
    return user;
  }

  start(...args) {
    const child = spawn(join(target, "debug/rastro"), args, { env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    const outcome = ended.then(([out, err, [status]]) => {
      assert.ok(!`${out}${err}`.includes(SECRET), "the secret was printed");
      return { out, err, status };
    });
    return { child, outcome };
  }

  async ok(...args) {
    const { out, err, status } = await this.start(...args).outcome;
    assert.equal(status, 0, err);
    return out;
  }

  async fails(cause, ...args) {
    const { err, status } = await this.start(...args).outcome;
    assert.match(err, cause);
    assert.equal(status, 2);
    return err;
  }

  async rows(...args) {
    const lines = (await this.ok(...args, "--json")).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  /** The names of the traces that these flags find. */
  async found(...flags) {
    return (await this.rows("pull", "store", "--list", ...flags)).map((row) => row.name);
  }

  /** Whether any file in the home holds this text. */
  keeps(secret) {
    const entries = readdirSync(this.home, { recursive: true, withFileTypes: true });
    return entries.some((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(secret));
  }
}

/** Serves until the test ends. `requests` has the URL of each request, and `connections` counts those. */
export async function serve(t, answer, tls) {
  const server = tls ? https.createServer(tls, answer) : http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const seen = {
    server,
    url: `http${tls ? "s" : ""}://127.0.0.1:${server.address().port}`,
    requests: [],
    connections: 0,
  };
  server.on("request", (request) => seen.requests.push(request.url));
  server.on("connection", () => seen.connections++);
  return seen;
}

/** Starts a script of `stores/`, and waits for its URL. */
export async function startStore(script, ...args) {
  const env = { HOME: scratch, TMPDIR: scratch, TZ: "UTC", STORE_SECRET: SECRET };
  const child = spawn(join(target, "remotes/bin/python"), [join(import.meta.dirname, "stores", script), ...args], {
    env,
  });
  const [log, exit] = [text(child.stderr), once(child, "exit")];
  for await (const url of createInterface({ input: child.stdout })) {
    const stop = () => {
      child.stdin.end();
      return exit;
    };
    if (url.startsWith("http://")) return { url, stop };
  }
  throw new Error(`${script} did not start:\n${await log}`);
}
