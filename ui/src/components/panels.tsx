import { X } from "lucide-react";
import { Fragment, type ReactNode, useLayoutEffect } from "react";
import { createPortal } from "react-dom";
import { create } from "zustand";
import { select } from "../state/view";
import { Button } from "./controls";

/** The frame's places that a view may fill, and how many components are filling the detail panel. */
export const useSlots = create<{ toolbar: HTMLElement | null; detail: HTMLElement | null; detailClaims: number }>(
  () => ({ toolbar: null, detail: null, detailClaims: 0 }),
);

/** Puts a view's controls beside the tabs. */
export function Toolbar({ children }: { children: ReactNode }) {
  const slot = useSlots((slots) => slots.toolbar);
  return slot && createPortal(children, slot);
}

/** Opens the panel at the right with a view's own content, in place of the frame's detail of the selection. */
export function DetailPanel({ children }: { children: ReactNode }) {
  const slot = useSlots((slots) => slots.detail);
  useLayoutEffect(() => {
    const claim = (by: number) => useSlots.setState((slots) => ({ detailClaims: slots.detailClaims + by }));
    claim(1);
    return () => claim(-1);
  }, []);
  return slot && createPortal(children, slot);
}

interface DetailHeadProps {
  icon: ReactNode;
  /** What it is, such as `Tool call`. */
  kind: string;
  id?: string;
  title: ReactNode;
  badge?: ReactNode;
  /** By default it clears the selection. */
  onClose?: () => void;
  /** A line of facts under the title. */
  children?: ReactNode;
}

export function DetailHead({ icon, kind, id, title, badge, onClose = () => select({}), children }: DetailHeadProps) {
  return (
    <div className="detail-head">
      <div className="row muted">
        {icon}
        <span className="num">{kind}</span>
        {id && (
          <span className="mono clip" title={id}>
            {id}
          </span>
        )}
        <Button className="push" variant="quiet" icon={X} label="Close the detail" onClick={onClose} />
      </div>
      <div className="row">
        <h2>{title}</h2>
        {badge}
      </div>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

export function Section({ title, aside, children }: { title?: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <div className="section">
      {title && (
        <div className="section-head row">
          <h3>{title}</h3>
          {aside && <div className="push muted row">{aside}</div>}
        </div>
      )}
      {children}
    </div>
  );
}

/** Names beside their values. Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value || value === 0) && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
