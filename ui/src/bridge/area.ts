import { keepPreviousData, QueryClient, skipToken, useQuery } from "@tanstack/react-query";
import { invoke } from "@tauri-apps/api/core";
import type { EngineError } from "../bindings/EngineError";
import { notifyError } from "../state/notices";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: EngineError;
  }
}

export const queryClient = new QueryClient({
  defaultOptions: {
    // An answer holds until the library changes. The default network mode would pause queries on a laptop offline.
    queries: {
      networkMode: "always",
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 30_000,
      // Requests may overtake each other, so one that is still wanted can be cancelled by the one before it.
      retry: (failures, error) => error.code === "cancelled" && failures < 3,
      retryDelay: 50,
    },
  },
});

/** Asks again for all that is on screen. The old answers stay until the new ones come. */
export const refresh = () => queryClient.invalidateQueries();

export function asEngineError(cause: unknown): EngineError {
  if (typeof cause === "object" && cause && "code" in cause && "message" in cause) return cause as EngineError;
  return { code: "invalid", message: cause instanceof Error ? cause.message : String(cause) };
}

/** The bridge to one Tauri command, whose requests are the variants of one Rust enum. */
export function area<Request>(command: string) {
  const ask = <Reply>(request: Request) =>
    invoke<Reply>(command, { request }).catch((cause) => Promise.reject(asEngineError(cause)));

  return {
    /** Asks once. Rejects with an `EngineError`. */
    ask,

    /** Does something for the user, then refreshes the screen. A failure is shown, and gives `undefined`. */
    async act<Reply = null>(request: Request): Promise<Reply | undefined> {
      try {
        return await ask<Reply>(request);
      } catch (error) {
        notifyError(error);
      } finally {
        void refresh();
      }
    },

    /** An answer that follows the library. `null` asks nothing; `keep` shows the last request's answer meanwhile. */
    useAnswer<Reply>(
      request: Request | null,
      options: { keep?: boolean; everyMs?: number | ((reply: Reply | undefined) => number | false) } = {},
    ) {
      const { keep, everyMs } = options;
      return useQuery<Reply>({
        queryKey: [command, request],
        queryFn: request === null ? skipToken : () => ask<Reply>(request),
        placeholderData: keep && request !== null ? keepPreviousData : undefined,
        refetchInterval: typeof everyMs === "function" ? (query) => everyMs(query.state.data) : everyMs,
        refetchIntervalInBackground: true,
      });
    },
  };
}
