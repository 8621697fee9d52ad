"use client";
import { ChevronDown } from "lucide-react";
import { useEffect, useId, type ReactNode } from "react";
import { Checkbox } from "@/components/ui/checkbox";
import { Prose } from "@/components/ui/prose";
import type { Problem } from "@/lib/model/problem";
import type { ParameterInfo } from "@/lib/model/project";
import { withFullStop } from "@/lib/model/text";

interface FieldProps {
  parameter: ParameterInfo;
  value: string;
  /** A secret that has a value already, which an empty field leaves alone. */
  stored: boolean;
  autoFocus: boolean;
  /** Why the server refused the value. */
  problem: Problem | undefined;
  onChange: (value: string) => void;
}

/** A browser compiles a pattern by stricter rules than the server, and complains of one that it cannot read. */
function browserPattern(pattern: string | undefined): string | undefined {
  try {
    return pattern && new RegExp(pattern, "v") && pattern;
  } catch {
    return undefined;
  }
}

export function ParameterField({ parameter, value, stored, autoFocus, problem, onChange }: FieldProps): ReactNode {
  const { name, type, description, options = [], pattern } = parameter;
  const id = useId();
  const required = parameter.required && !stored;
  const hint = [description, pattern && `Must match ${pattern}`].filter(Boolean).join(" · ");
  const shared = { id, autoFocus, "aria-describedby": `${id}-hint ${id}-problem`, "aria-invalid": problem && true };
  useEffect(() => {
    if (problem) document.getElementById(id)?.focus();
  }, [id, problem]);
  return (
    <div className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
      <div className="min-w-0 wrap-anywhere">
        <label htmlFor={id} className="font-mono text-xs font-medium">
          {name}
        </label>
        {required && type !== "boolean" && <span className="ml-2 text-xs text-muted">required</span>}
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      </div>
      {type === "boolean" ? (
        <Checkbox {...shared} checked={value === "true"} onChange={({ target }) => onChange(String(target.checked))} />
      ) : type === "choice" ? (
        <div className="relative">
          <select
            {...shared}
            required={required}
            value={value}
            onChange={({ target }) => onChange(target.value)}
            className="field appearance-none pr-8"
          >
            {!options.includes(value) && <option value={value}>{value || "Choose…"}</option>}
            {options.map((option) => (
              <option key={option}>{option}</option>
            ))}
          </select>
          <ChevronDown className="pointer-events-none absolute top-1/2 right-2.5 -translate-y-1/2 text-muted" />
        </div>
      ) : (
        <input
          {...shared}
          type={type === "secret" ? "password" : type}
          step={type === "number" ? "any" : undefined}
          autoComplete={type === "secret" ? "new-password" : "off"}
          placeholder={stored ? "Unchanged" : undefined}
          required={required}
          pattern={browserPattern(pattern)}
          value={value}
          onChange={({ target }) => onChange(target.value)}
          className="field"
        />
      )}
      <p
        id={`${id}-problem`}
        role={problem && "alert"}
        className="text-xs text-bad wrap-anywhere empty:hidden sm:col-start-2"
      >
        {problem && <Prose>{`${withFullStop(problem.message)} ${problem.fix}`}</Prose>}
      </p>
    </div>
  );
}

export function secretNames(parameters: ParameterInfo[]): string[] {
  return parameters.filter(({ type }) => type === "secret").map(({ name }) => name);
}
