import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

const SECRET_KEY = /(password|senha|secret|(?<!page_?)token|authorization|cookie|(api|private).?key)$/i;
const SECRET_TEXT = /\bBearer\s+\S{8,}|\b(sk-|gh[pos]_|xox[bp]-|AKIA|eyJ)[\w.-]{16,}/g;
const MARKER = "[masked:source:0000]";

function mask(key: string, value: unknown): unknown {
  if (value instanceof Error) return mask(key, String(value));
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return value.map((item) => mask(key, item));
  if (typeof value !== "string") return value;
  return SECRET_KEY.test(key) ? MARKER : value.replace(SECRET_TEXT, MARKER);
}

export function openLog(path = process.env.RASTRO_LOG ?? "agent.jsonl", runId: string = randomUUID()) {
  return (type: string, fields: Record<string, unknown> = {}) => {
    const event = { event_id: randomUUID(), run_id: runId, type, at: new Date().toISOString(), ...fields };
    appendFileSync(path, `${JSON.stringify(event, mask)}\n`);
  };
}
