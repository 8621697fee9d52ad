import type { ReactNode } from "react";

interface Props {
  value: string;
  onChange: (value: string) => void;
  hint?: string;
}

/** Why something is torn down or put to sleep. It belongs in a dialog's footer, where it takes a line above the buttons. */
export function ReasonField({ value, onChange, hint = "optional, shown at its link" }: Props): ReactNode {
  return (
    <label className="mb-1 block w-full space-y-1">
      <span className="block font-medium">
        Reason <span className="font-normal text-muted">({hint})</span>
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
