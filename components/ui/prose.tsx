import type { ReactNode } from "react";

/** A sentence of Offshoot's, in which backticks mark code. */
export function Prose({ children }: { children: string }): ReactNode {
  return children.split(/`([^`\n]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="rounded bg-ink/6 px-1 font-mono text-xs">
        {part}
      </code>
    ),
  );
}
