"use client";
import { useEffect, useId, type ChangeEvent, type ComponentProps, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/checkbox";
import { Input, Select, useEarlyInput } from "@/components/ui/field";
import { Prose } from "@/components/ui/prose";
import type { Problem } from "@/lib/model/problem";
import type { ParameterInfo } from "@/lib/model/project";
import { withFullStop } from "@/lib/model/text";

interface FieldProps {
  parameter: ParameterInfo;
  /** Null is a secret that is to be cleared. */
  value: string | null;
  /** Of a secret of an environment: whether it has a value, which an empty field leaves alone. */
  stored?: boolean;
  autoFocus: boolean;
  /** Why the server refused the value. */
  problem: Problem | undefined;
  onChange: (value: string | null) => void;
}

/** A browser compiles a pattern by stricter rules than the server, and complains of one that it cannot read. */
function browserPattern(pattern: string | undefined): string | undefined {
  try {
    return pattern && new RegExp(pattern, "v") && pattern;
  } catch {
    return undefined;
  }
}

type ControlProps = FieldProps & {
  shared: Pick<ComponentProps<"input">, "id" | "autoFocus" | "aria-describedby" | "aria-invalid">;
};

function Flag({ shared, value, onChange }: ControlProps): ReactNode {
  const checked = value === "true";
  const change = ({ target }: ChangeEvent<HTMLInputElement>): void => onChange(String(target.checked));
  return <Checkbox {...shared} ref={useEarlyInput(checked, change)} checked={checked} onChange={change} />;
}

function Choice({ shared, parameter, value: given, onChange }: ControlProps): ReactNode {
  const { options = [], required, default: fallback } = parameter;
  const value = given ?? "";
  const canBeEmpty = !required && !fallback;
  return (
    <Select {...shared} required={required} value={value} onChange={({ target }) => onChange(target.value)}>
      {(canBeEmpty || value === "") && <option value="">{required ? "Choose…" : "None"}</option>}
      {value !== "" && !options.includes(value) && <option>{value}</option>}
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </Select>
  );
}

function Text({ shared, parameter, value, stored, onChange }: ControlProps): ReactNode {
  const { name, type, required, pattern } = parameter;
  const isSecret = type === "secret";
  const cleared = value === null;
  return (
    <div className="flex gap-2">
      <Input
        {...shared}
        type={isSecret ? "password" : type}
        step={type === "number" ? "any" : undefined}
        autoComplete={isSecret ? "new-password" : "off"}
        placeholder={
          cleared ? "Will be empty" : stored ? "Unchanged" : isSecret && stored === false ? "Not set" : undefined
        }
        required={required && !stored}
        pattern={browserPattern(pattern)}
        value={value ?? ""}
        onChange={({ target }) => onChange(target.value)}
      />
      {stored && !required && (
        <Button aria-label={`${cleared ? "Keep" : "Clear"} ${name}`} onClick={() => onChange(cleared ? "" : null)}>
          {cleared ? "Keep" : "Clear"}
        </Button>
      )}
    </div>
  );
}

const controls = { boolean: Flag, choice: Choice, text: Text, number: Text, secret: Text };

export function ParameterField(props: FieldProps): ReactNode {
  const { parameter, stored, autoFocus, problem } = props;
  const { name, type, description, pattern, required } = parameter;
  const id = useId();
  const hint = [description, pattern && `Must match ${pattern}`].filter(Boolean).join(" · ");
  const shared = { id, autoFocus, "aria-describedby": `${id}-hint ${id}-problem`, "aria-invalid": problem && true };
  useEffect(() => {
    if (problem) document.getElementById(id)?.focus();
  }, [id, problem]);
  const Control = controls[type];
  return (
    <div className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
      <div className="min-w-0 wrap-anywhere">
        <label htmlFor={id} className="font-mono text-xs font-medium">
          {name}
        </label>
        {required && !stored && type !== "boolean" && <span className="ml-2 text-xs text-muted">required</span>}
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      </div>
      <Control {...props} shared={shared} />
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
