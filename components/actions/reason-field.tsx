import type { ReactNode } from "react";

/** Why something is torn down. It belongs in a dialog's footer, where it takes a line above the buttons. */
export function ReasonField({ value, onChange }: { value: string; onChange: (value: string) => void }): ReactNode {
  return (
    <label className="mb-1 block w-full space-y-1">
      <span className="block font-medium">
        Reason <span className="font-normal text-muted">(optional, shown at its link)</span>
      </span>
      <input
        maxLength={200}
        autoComplete="off"
        value={value}
        onChange={({ target }) => onChange(target.value)}
        className="field"
      />
    </label>
  );
}
