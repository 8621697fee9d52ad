import clsx from "clsx";
import type { ReactNode } from "react";

const tones = {
  plain: "bg-wash text-muted",
  good: "bg-good-soft text-good",
  bad: "bg-bad-soft text-bad",
  warn: "bg-warn-soft text-warn",
  busy: "bg-busy-soft text-busy",
};
export type Tone = keyof typeof tones;

export function Tag({
  tone = "plain",
  className,
  children,
}: {
  tone?: Tone;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span
      className={clsx(
        "inline-block shrink-0 rounded px-1.5 text-center text-xs leading-5 font-medium whitespace-nowrap",
        tones[tone],
        className,
      )}
    >
      {children}
    </span>
  );
}
