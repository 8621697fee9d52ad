import clsx from "clsx";
import { Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

export function SearchField({ className, ...props }: ComponentProps<"input">): ReactNode {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <Search className="pointer-events-none absolute top-1/2 left-2.5 -translate-y-1/2 text-muted" />
      <input
        type="search"
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        {...props}
        className="field pl-8 text-ellipsis"
      />
    </div>
  );
}
