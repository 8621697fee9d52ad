import { Check, Minus } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

/** Drawn at 16 px, inside a 24 px target. */
export function Checkbox({ mixed = false, ...props }: ComponentProps<"input"> & { mixed?: boolean }): ReactNode {
  const Mark = mixed ? Minus : Check;
  return (
    <span className="relative inline-grid size-6 shrink-0 place-items-center">
      <input
        type="checkbox"
        ref={(input) => {
          if (input) input.indeterminate = mixed;
        }}
        {...props}
        className="peer absolute inset-0 size-6 cursor-pointer appearance-none rounded-md -outline-offset-2"
      />
      <span className="pointer-events-none grid size-4 place-items-center rounded border border-control bg-surface text-on-brand *:invisible peer-checked:border-brand peer-checked:bg-brand peer-checked:*:visible peer-indeterminate:border-brand peer-indeterminate:bg-brand peer-indeterminate:*:visible">
        <Mark className="size-3" strokeWidth={3} />
      </span>
    </span>
  );
}
