export type LibraryRequest = { op: "settings" } | { op: "run_filter", filter: string } | { op: "read_filter", filter: string } | { op: "term", field: string, value: string };
