import type { RemoteKind } from "../bindings/RemoteKind";

export type Setting = "table" | "project" | "user" | "secret_env";
export type Condition = "name" | "service" | "session" | "longer_than" | "text";

interface Kind {
  label: string;
  url: string;
  /** The label and the hint of each setting that it takes. */
  settings: Partial<Record<Setting, [string, string]>>;
  conditions: Condition[];
}

export const KINDS: Record<RemoteKind, Kind> = {
  clickhouse: {
    label: "ClickHouse",
    url: "https://ch.example.com:8443",
    settings: {
      table: ["Table", "otel_traces"],
      user: ["User", "default"],
      secret_env: ["Variable with the password", "CH_PASSWORD"],
    },
    conditions: ["name", "service", "session", "text", "longer_than"],
  },
  langfuse: {
    label: "Langfuse",
    url: "https://cloud.langfuse.com",
    settings: {
      user: ["Public key", "pk-lf-…"],
      secret_env: ["Variable with the secret key", "LANGFUSE_SECRET_KEY"],
    },
    conditions: ["name", "session", "text", "longer_than"],
  },
  phoenix: {
    label: "Phoenix",
    url: "http://localhost:6006",
    settings: { project: ["Project", "default"], secret_env: ["Variable with the API key", "PHOENIX_API_KEY"] },
    conditions: ["name", "session", "longer_than"],
  },
};
