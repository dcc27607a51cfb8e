export type EngineError = { code: string, message: string };
