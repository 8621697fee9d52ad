import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";

const widths = ["w-2/5", "w-3/5", "w-1/3", "w-1/2"];

export function Loading({ children }: { children: string }): ReactNode {
  return (
    <div role="status" className="space-y-3.5 p-4">
      <p className="flex items-center gap-2 text-muted">
        <LoaderCircle className="animate-spin" />
        {children}
      </p>
      {widths.map((width) => (
        <div key={width} className={`h-3 animate-pulse rounded bg-wash ${width}`} />
      ))}
    </div>
  );
}
