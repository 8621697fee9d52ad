"use client";
import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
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
  return (
    <Tooltip text={refusal}>
      <button
        type="button"
        {...rest}
        aria-disabled={inert || undefined}
        className={clsx(buttonStyle(look), className)}
        onClick={inert ? (event) => event.preventDefault() : onClick}
      >
        {Icon && <Icon className={clsx(busy && "animate-spin")} />}
        {children}
      </button>
    </Tooltip>
  );
}
