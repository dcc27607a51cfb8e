// What holds for every kind of store: naming it, its secret, TLS, proxies, and when Rastro connects.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { HOUR, NOW } from "./shop.mjs";
import { observation, PUBLIC_KEY, startLangfuse } from "./stores/langfuse.mjs";
import { root, SECRET, scratchFile, serve, User } from "./support.mjs";

const ONE = [observation("t", "only", NOW - HOUR, 10)];
const KINDS = { clickhouse: [], langfuse: ["--user", PUBLIC_KEY], phoenix: [] };
const langfuseUser = (url) => User.of("langfuse", url, "--user", PUBLIC_KEY);

async function eachKindFails(cause, url, ...flags) {
  for (const [kind, usual] of Object.entries(KINDS)) {
    await (await User.of(kind, url, ...usual, ...flags)).fails(cause, "pull", "store");
  }
}

function certificate() {
  const folder = dirname(scratchFile("key.pem", ""));
  const command = `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out cert.pem -subj /CN=test
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE`;
  execFileSync("openssl", command.split(/\s+/), { cwd: folder, stdio: "pipe" });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(folder, name)));
  return { key, cert };
}

test("remotes are added, listed and removed, and what could store a secret is refused", async (t) => {
  const { url } = await serve(t, () => {});
  const user = await User.of("clickhouse", url, "--table", "otel.spans");
  await user.ok("remote", "add", "lab", "phoenix", url);
  const listed = async () => (await user.rows("remote", "list")).map((it) => `${it.name} ${it.kind} ${it.table}`);
  assert.deepEqual(await listed(), ["store clickhouse otel.spans", "lab phoenix null"]);
  for (const [cause, ...args] of [
    [/already/, "lab", "phoenix", url],
    [/clickhouse, langfuse and phoenix/, "x", "jaeger", url],
    [/holds a user or a password/, "x", "clickhouse", url.replace("//", `//me:${SECRET}@`)],
    [/could hold a secret/, "x", "clickhouse", `${url}?password=${SECRET}`],
    [/not the secret/, "x", "clickhouse", url, "--secret-env", SECRET],
    [/must be like/, "x", "clickhouse", "127.0.0.1"],
    [/must be like/, "x", "clickhouse", `${url}0000`],
    [/only phoenix takes --project/, "x", "clickhouse", url, "--project", "p"],
    [/needs the public key/, "x", "langfuse", url],
  ]) {
    await user.fails(cause, "remote", "add", ...args);
  }
  await user.ok("remote", "remove", "lab");
  await user.fails(/no remote `lab`, only store/, "pull", "lab");
  assert.deepEqual(await listed(), ["store clickhouse otel.spans"]);
  assert.ok(!user.keeps(SECRET));

  await user.fails(/--since: `24` is neither/, "pull", "store", "--since", "24");
  await user.fails(/goes with no other condition/, "pull", "store", "--trace", "t", "--failed");
  delete user.env.STORE_SECRET;
  await user.fails(/STORE_SECRET, for the secret, is not set/, "pull", "store");
  appendFileSync(join(user.env.RASTRO_HOME, "remotes.toml"), `password = "${SECRET}"\n`);
  await user.fails(/remotes.toml:\d+: unknown field `password`/, "remote", "list");
});

test("only `pull` connects, and the secret is in no file", async (t) => {
  const store = await startLangfuse(t, ONE);
  const user = await langfuseUser(store.url);
  // Whatever the client would send anywhere comes here.
  user.env.ALL_PROXY = store.url;
  await user.ok("add", join(root, "fixtures/formats/langfuse.json"));
  for (const command of ["remote list", "runs", "findings", "doctor", "explain trace-1"])
    await user.ok(...command.split(" "));
  assert.equal(store.connections, 0);
  delete user.env.ALL_PROXY;
  await user.ok("pull", "store");
  assert.ok(store.connections > 0);
  assert.ok(user.keeps("STORE_SECRET") && !user.keeps(SECRET));
});

test("no other part of Rastro has an HTTP client", () => {
  const tree = "tree --locked --workspace --edges normal --depth 1 --prefix depth --format {p}";
  const lines = String(execFileSync("cargo", [...tree.split(" "), "--no-dedupe"], { cwd: root })).split("\n");
  const owners = new Set();
  let crate;
  for (const [name] of lines.map((line) => line.split(" "))) {
    if (name.startsWith("0")) crate = name.slice(1);
    else if (/^1(ureq|reqwest|hyper|curl|rustls|native-tls|tauri-plugin-(http|updater))/.test(name)) owners.add(crate);
  }
  assert.deepEqual([...owners], ["rastro-remote"]);
});

test("a redirect is not followed, and a secret that the server repeats is not shown", async (t) => {
  const elsewhere = await serve(t, (_, response) => response.end());
  const moved = await serve(t, (_, response) => response.writeHead(307, { location: elsewhere.url }).end());
  await eachKindFails(/redirects to http:\/\/127.0.0.1:\d+, and Rastro follows no redirect/, moved.url);
  assert.equal(elsewhere.connections, 0);

  const echo = await serve(t, ({ headers }, response) =>
    response.writeHead(401).end(`${headers.authorization} ${SECRET}`),
  );
  await eachKindFails(/authentication failed.*: (Basic|Bearer) \[secret\] \[secret\]$/m, echo.url);
});

test("a refused connection and a timeout are named", async (t) => {
  const silent = await serve(t, () => {});
  await eachKindFails(/timed out: .* was silent for 1 s/, silent.url, "--timeout", "1s");
  const stalled = await serve(t, (_, response) => response.write("{"));
  await eachKindFails(/timed out/, stalled.url, "--timeout", "1s");

  // The near end of a connection holds a port on which nothing listens.
  const held = connect(silent.server.address().port, "127.0.0.1");
  await once(held, "connect");
  await eachKindFails(/connection refused/, `http://127.0.0.1:${held.localPort}`).finally(() => held.destroy());
});

test("a certificate is checked against the system's roots", { skip: process.platform !== "linux" }, async (t) => {
  const tls = certificate();
  const store = await startLangfuse(t, ONE, { tls });
  await eachKindFails(/the certificate of https:.* is not trusted/, store.url);
  assert.deepEqual(store.requests, []);
  const user = await langfuseUser(store.url);
  user.env.SSL_CERT_FILE = scratchFile("roots.pem", tls.cert);
  assert.deepEqual(await user.found(), ["only"]);

  const plain = await startLangfuse(t, ONE);
  await eachKindFails(/does not speak TLS/, plain.url.replace("http", "https"));
});

test("the proxy is that of the URL's scheme, unless NO_PROXY lists the host", async (t) => {
  const store = await startLangfuse(t, ONE);
  const proxy = await serve(t, async (request, response) => {
    const { pathname, search } = new URL(request.url);
    const answer = await fetch(`${store.url}${pathname}${search}`, {
      headers: { authorization: request.headers.authorization },
    });
    response.end(await answer.text());
  });
  proxy.server.on("connect", (_, socket) => {
    const onward = connect(store.server.address().port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const end of [socket, onward]) end.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  });
  for (const [env, isUsed] of [
    [{ HTTPS_PROXY: proxy.url }, false],
    [{ http_proxy: proxy.url, NO_PROXY: "127.0.0.1" }, false],
    [{ http_proxy: proxy.url }, true],
    [{ ALL_PROXY: proxy.url }, true],
  ]) {
    const [user, before] = [await langfuseUser(store.url), proxy.connections];
    Object.assign(user.env, env);
    assert.deepEqual(await user.found(), ["only"]);
    assert.equal(proxy.connections > before, isUsed, JSON.stringify(env));
  }
});
