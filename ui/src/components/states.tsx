import { type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { asEngineError, refresh } from "../bridge/api";
import { Button } from "./controls";

interface EmptyStateProps {
  icon?: LucideIcon;
  title: string;
  /** Buttons that offer a way on. */
  actions?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, actions, children }: EmptyStateProps) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <h2>{title}</h2>
      {children && <div className="empty-text">{children}</div>}
      {actions && <div className="empty-actions row">{actions}</div>}
    </div>
  );
}

/** Stands in for what could not be loaded. */
export function Failure({ error, onRetry = refresh }: { error: unknown; onRetry?: () => void }) {
  return (
    <EmptyState
      icon={TriangleAlert}
      title="This could not be shown"
      actions={<Button onClick={() => onRetry()}>Try again</Button>}
    >
      <p role="alert">{asEngineError(error).message}</p>
    </EmptyState>
  );
}

interface BoundaryProps {
  /** When it changes, the children get another try. */
  resetOn?: unknown;
  children: ReactNode;
}

/** Keeps a fault in one part from blanking the window. */
export class Boundary extends Component<BoundaryProps, { fault?: { error: unknown } }> {
  state: { fault?: { error: unknown } } = {};

  static getDerivedStateFromError(error: unknown) {
    return { fault: { error } };
  }

  componentDidUpdate(before: BoundaryProps) {
    if (this.state.fault && before.resetOn !== this.props.resetOn) this.retry();
  }

  retry = () => this.setState({ fault: undefined });

  render() {
    return this.state.fault ? <Failure error={this.state.fault.error} onRetry={this.retry} /> : this.props.children;
  }
}
