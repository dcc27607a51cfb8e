// Spans from the real OpenTelemetry SDK, sent to `rastro listen`. It needs no window.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { root } from "./harness.mjs";
import { runAgent } from "./traced-agent.mjs";

const rastro = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/rastro");

test("rastro listen takes what the OpenTelemetry SDK sends", async () => {
  const home = mkdtempSync(join(tmpdir(), "rastro-listen-"));
  const env = { HOME: home, RASTRO_HOME: join(home, "library") };
  const listener = spawn(rastro, ["listen", "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [greeting] = await once(listener.stdout, "data");
    const [url] = String(greeting).match(/http:\/\/127\.0\.0\.1:\d+\S+/);
    await runAgent("as-json", new JsonExporter({ url }));
    await runAgent("as-protobuf", new ProtobufExporter({ url, compression: "gzip" }));

    const lines = String(execFileSync(rastro, ["runs", "--json"], { env }))
      .trim()
      .split("\n");
    const facts = (run) => [run.name, run.status, run.model_calls, run.failed_tool_calls, run.input_tokens];
    assert.deepEqual(
      lines.map((line) => facts(JSON.parse(line))),
      [
        ["as-json", "succeeded", 1, 1, 120],
        ["as-protobuf", "succeeded", 1, 1, 120],
      ],
    );
  } finally {
    listener.kill();
    await once(listener, "exit");
    rmSync(home, { recursive: true, force: true });
  }
});
