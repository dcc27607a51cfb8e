export type FilterReading = { error: string | null, at: number, texts: Array<string> };
