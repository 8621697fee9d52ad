import type { ReactNode } from "react";

export function ProgressBar({ label, done, of }: { label: string; done: number; of: number }): ReactNode {
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={done}
      aria-valuemax={of}
      className="h-1.5 overflow-hidden rounded-full bg-line"
    >
      <div className="h-full bg-busy transition-[width]" style={{ width: `${(100 * done) / of}%` }} />
    </div>
  );
}
