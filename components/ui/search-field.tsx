import clsx from "clsx";
import { Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Input } from "./field";

export function SearchField({ className, ...props }: ComponentProps<typeof Input>): ReactNode {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <Search className="pointer-events-none absolute top-1/2 left-2.5 -translate-y-1/2 text-muted" />
      <Input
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
