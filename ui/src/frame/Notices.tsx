import { Check, TriangleAlert, X } from "lucide-react";
import { Button } from "../components";
import { dismissNotice, useNotices } from "../state/notices";

export function Notices() {
  return (
    <section className="notices stack" aria-label="Notices" aria-live="polite" data-react-aria-top-layer>
      {useNotices().map(({ id, text, isError }) => (
        <div key={id} className="notice card" role={isError ? "alert" : undefined}>
          {isError ? <TriangleAlert className="icon-error" /> : <Check className="icon-ok" />}
          <p>{text}</p>
          {isError && <Button variant="quiet" icon={X} label="Dismiss" onClick={() => dismissNotice(id)} />}
        </div>
      ))}
    </section>
  );
}
