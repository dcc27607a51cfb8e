export type Excerpt = { key: string | null, shape: "text" | "literal" | "list" | "object", text: string, children: Array<Excerpt>, size: number, next: number | null };
