import { useEffect, useState } from "react";
import { asEngineError } from "../bridge/api";

/** One search or pull at a time. It is cancelled when the dialog closes. */
export function useStoreWork() {
  const [running, setRunning] = useState<{ title: string; control: AbortController }>();
  const [error, setError] = useState<string>();
  useEffect(() => () => running?.control.abort(), [running]);

  async function run(title: string, work: (signal: AbortSignal) => Promise<void>) {
    const control = new AbortController();
    setError(undefined);
    setRunning({ title, control });
    try {
      await work(control.signal);
    } catch (cause) {
      const { code, message } = asEngineError(cause);
      if (code !== "cancelled") setError(message);
    } finally {
      setRunning(undefined);
    }
  }
  return { title: running?.title, cancel: () => running?.control.abort(), run, error, setError };
}
