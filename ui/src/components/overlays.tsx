import { Check, type LucideIcon, X } from "lucide-react";
import type { ComponentProps, ReactElement, ReactNode } from "react";
import {
  Dialog as AriaDialog,
  Menu as AriaMenu,
  Heading,
  MenuItem,
  MenuTrigger,
  Modal,
  ModalOverlay,
  Popover,
  Pressable,
  Separator,
} from "react-aria-components";
import { Button } from "./controls";

interface DialogProps {
  title: string;
  onClose: () => void;
  width?: number;
  /** The buttons at its foot. */
  actions?: ReactNode;
  /** Shows the children alone, with no heading or padding. */
  bare?: boolean;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, onClose, width = 480, actions, bare, children }: DialogProps) {
  return (
    <ModalOverlay className="overlay" isOpen isDismissable onOpenChange={onClose}>
      <Modal>
        <AriaDialog className="dialog" style={{ width }} aria-label={title}>
          {bare ? (
            children
          ) : (
            <>
              <div className="dialog-head row">
                <Heading slot="title" level={2}>
                  {title}
                </Heading>
                <Button className="push" variant="quiet" icon={X} label="Close" onClick={onClose} />
              </div>
              {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
              <div className="dialog-body" tabIndex={0}>
                {children}
              </div>
              {actions && <div className="dialog-actions row">{actions}</div>}
            </>
          )}
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}

export interface MenuEntry {
  label: string;
  icon?: LucideIcon;
  /** Faint text at its right. */
  hint?: string;
  checked?: boolean;
  disabled?: boolean;
  /** Draws a line above it. */
  startsGroup?: boolean;
  run: () => void;
}

/** A menu under its child, which is a `Button`. */
export function Menu({ entries, children }: { entries: MenuEntry[]; children: ReactElement }) {
  return (
    <MenuTrigger>
      <Pressable>{children as ComponentProps<typeof Pressable>["children"]}</Pressable>
      <Popover className="popover" placement="bottom end" offset={4}>
        <AriaMenu className="menu">
          {entries.flatMap(({ label, icon: Icon, hint, checked, disabled, startsGroup, run }, index) => [
            startsGroup && <Separator key={`above ${label}`} className="menu-separator" />,
            <MenuItem key={label} id={index} className="option" textValue={label} isDisabled={disabled} onAction={run}>
              {Icon && <Icon className="muted" />}
              <span className="clip">{label}</span>
              {hint && <span className="push muted small clip">{hint}</span>}
              {checked && <Check className="push" role="img" aria-label="chosen" />}
            </MenuItem>,
          ])}
        </AriaMenu>
      </Popover>
    </MenuTrigger>
  );
}
