import type { ReactNode } from "react";

export function Logo({ className }: { className: string }): ReactNode {
  return (
    <svg viewBox="0 0 32 32" aria-hidden className={className}>
      <rect width="32" height="32" rx="8" fill="#14352a" />
      <path d="M10 7v18m0-1c0-4 2.5-6 6-8" fill="none" stroke="#f2f7f0" strokeWidth="2.6" strokeLinecap="round" />
      <path d="M15.5 16.5C14.5 10.5 18.5 7 25 7c.5 6.5-3.5 10.5-9.5 9.5Z" fill="#a6e35f" />
    </svg>
  );
}
