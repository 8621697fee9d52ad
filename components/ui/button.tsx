"use client";
import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps, type ReactNode } from "react";
import { buttonStyle, type ButtonLook } from "./button-style";
import { Tooltip } from "./tooltip";

interface Props extends Omit<ComponentProps<"button">, "disabled"> {
  look?: ButtonLook;
  icon?: LucideIcon;
  busy?: boolean;
  /** Why it may not be used now. It stays focusable, so that the reason can be read. */
  refusal?: string | undefined;
}

export function Button({ look, icon, busy, refusal, className, children, onClick, ...rest }: Props): ReactNode {
  const inert = busy || refusal !== undefined;
  const Icon = busy ? LoaderCircle : icon;
  // A list has a button in each row, and a tooltip that is always mounted would be much of its cost.
  const [asked, setAsked] = useState(false);
  const ask = (): void => setAsked(true);
  const drop = (): void => setAsked(false);
  return (
    <button
      type="button"
      {...rest}
      {...(refusal && { "aria-description": refusal, onPointerEnter: ask, onFocus: ask })}
      aria-disabled={inert || undefined}
      className={clsx(buttonStyle(look), className)}
      onClick={inert ? (event) => event.preventDefault() : onClick}
      onPointerLeave={drop}
      onBlur={drop}
    >
      {Icon && <Icon className={clsx(busy && "animate-spin")} />}
      {children}
      {asked && refusal && <Tooltip text={refusal} onClose={drop} />}
    </button>
  );
}
