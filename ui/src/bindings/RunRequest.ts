export type RunRequest = { op: "row", run_id: string } | { op: "find_call", run_id: string, call_id: string, kind: null, attempt: null };
