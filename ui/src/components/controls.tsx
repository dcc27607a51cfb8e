import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { ToggleButton, ToggleButtonGroup } from "react-aria-components";

export type Tone = "neutral" | "error" | "warning" | "ok" | "accent";

interface ButtonProps extends ComponentProps<"button"> {
  variant?: "plain" | "primary" | "quiet" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
}

export function Button({ variant, small, icon: Icon, label, className = "", children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      data-small={small || undefined}
      data-icon-only={children === undefined || undefined}
      aria-label={label}
      title={label}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

interface ChipProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  /** Makes it a button. */
  onClick?: () => void;
  pressed?: boolean;
  children: ReactNode;
}

export function Chip({ tone, icon: Icon, title, onClick, pressed, children }: ChipProps) {
  const look = { className: "chip", "data-tone": tone, title };
  const content = (
    <>
      {Icon && <Icon />}
      {children}
    </>
  );
  if (!onClick) return <span {...look}>{content}</span>;
  return (
    <button type="button" {...look} aria-pressed={pressed} onClick={onClick}>
      {content}
    </button>
  );
}

interface SegmentedProps<T> {
  label: string;
  value: T;
  options: readonly { value: T; label: ReactNode }[];
  onChange: (value: T) => void;
}

export function Segmented<T extends string | number>({ label, value, options, onChange }: SegmentedProps<T>) {
  return (
    <ToggleButtonGroup
      className="segmented"
      aria-label={label}
      disallowEmptySelection
      selectedKeys={[value]}
      onSelectionChange={([key]) => onChange(key as T)}
    >
      {options.map((option) => (
        <ToggleButton key={option.value} id={option.value}>
          {option.label}
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}

interface SwitchProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
  title?: string;
  children: ReactNode;
}

export function Switch({ checked, onChange, children, ...rest }: SwitchProps) {
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-checked={checked}
      onClick={() => onChange(!checked)}
      {...rest}
    >
      <i />
      {children}
    </button>
  );
}
