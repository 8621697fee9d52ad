"use client";
import { useId, type ReactNode } from "react";
import { Input } from "@/components/ui/field";

export function NameField({ value, onChange }: { value: string; onChange: (value: string) => void }): ReactNode {
  const id = useId();
  return (
    <div className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
      <div>
        <label htmlFor={id} className="font-medium">
          Name
        </label>
        <p id={`${id}-hint`} className="text-xs text-muted">
          Tells it from the branch’s other environments. Letters, digits and hyphens, with a letter first.
        </p>
      </div>
      <Input
        id={id}
        aria-describedby={`${id}-hint`}
        autoFocus
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        required
        maxLength={32}
        pattern="[a-z]([\-a-z0-9]*[a-z0-9])?"
        placeholder="login-full-data"
        value={value}
        onChange={({ target }) => onChange(target.value.toLowerCase().replace(/[\s_/.]/g, "-"))}
      />
    </div>
  );
}
