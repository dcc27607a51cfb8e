import type { ReactNode } from "react";
import type { CallId } from "../bindings/CallId";
import { select } from "../state/view";

export function CallButton({ call, children }: { call: { call: CallId }; children: ReactNode }) {
  return (
    <button type="button" className="link" onClick={() => select({ call: call.call })}>
      {children}
    </button>
  );
}
