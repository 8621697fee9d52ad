import clsx from "clsx";
import type { ReactNode } from "react";

const ALWAYS_FITS = 20;
const END = 12;

/** A name on one line. One that does not fit loses its middle, since names that begin alike differ at the end. */
export function Name({ className, children: name }: { className?: string; children: string }): ReactNode {
  const letters = [...name];
  if (letters.length <= ALWAYS_FITS) return <span className={clsx("block truncate", className)}>{name}</span>;
  return (
    <span title={name} className={clsx("flex min-w-0 overflow-hidden whitespace-pre", className)}>
      <span className="overflow-hidden text-ellipsis">{letters.slice(0, -END).join("")}</span>
      <span>{letters.slice(-END).join("")}</span>
    </span>
  );
}
