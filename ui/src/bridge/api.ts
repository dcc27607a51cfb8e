import { keepPreviousData, QueryClient, skipToken, useQuery } from "@tanstack/react-query";
import { invoke } from "@tauri-apps/api/core";
import type { EngineError } from "../bindings/EngineError";
import type { Requests } from "../bindings/Requests";
import { notify, notifyError } from "../state/notices";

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

export type RequestName = keyof Requests;
export type Request<Name extends RequestName> = Requests[Name]["request"];
export type Reply<Name extends RequestName> = Requests[Name]["reply"];

// It starts from the time, so that a page which is loaded again repeats no ticket.
let lastTicket = Date.now() * 1000;

/** Asks once. Rejects with an `EngineError`. `signal` cancels the work behind it. */
export function ask<Name extends RequestName>(
  name: Name,
  request: Request<Name>,
  signal?: AbortSignal,
): Promise<Reply<Name>> {
  const ticket = ++lastTicket;
  const cancel = () => void ask("library.cancel", { ticket });
  signal?.addEventListener("abort", cancel);
  return invoke<Reply<Name>>("ask", { name, request, ticket })
    .catch((cause) => Promise.reject(asEngineError(cause)))
    .finally(() => signal?.removeEventListener("abort", cancel));
}

/** Does something for the user, then refreshes the screen. A failure is shown, and gives `undefined`. */
export async function act<Name extends RequestName>(
  name: Name,
  request: Request<Name>,
): Promise<Reply<Name> | undefined> {
  try {
    return await ask(name, request);
  } catch (error) {
    if (asEngineError(error).code === "cancelled") notify("Cancelled.");
    else notifyError(error);
  } finally {
    void refresh();
  }
}

/**
 * An answer that follows the library. `null` asks nothing; `keep` shows the last request's answer meanwhile. The work is
 * cancelled once no component waits for it.
 */
export function useAnswer<Name extends RequestName>(
  name: Name,
  request: Request<Name> | null,
  options: { keep?: boolean; everyMs?: number | ((reply: Reply<Name> | undefined) => number | false) } = {},
) {
  const { keep, everyMs } = options;
  return useQuery({
    queryKey: [name, request],
    queryFn: request === null ? skipToken : ({ signal }): Promise<Reply<Name>> => ask(name, request, signal),
    placeholderData: keep && request !== null ? keepPreviousData : undefined,
    refetchInterval: typeof everyMs === "function" ? (query) => everyMs(query.state.data) : everyMs,
    refetchIntervalInBackground: true,
  });
}
