"use client";
import clsx from "clsx";
import { ChevronRight, X } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { ComponentInfo } from "@/lib/model/component";
import type { Branch, ProjectInfo } from "@/lib/model/project";
import type { EditDraft } from "./draft";
import { RefPicker } from "./ref-picker";

interface Props {
  project: ProjectInfo;
  /** What each component is set to, by name. */
  values: Record<string, string>;
  edit: EditDraft;
}

/** `automatic` says what a component runs when it is not set. */
export function ComponentFields({
  project,
  values,
  edit,
  automatic,
}: Props & { automatic: (component: ComponentInfo) => string }): ReactNode {
  const id = useId();
  return project.components?.map((component) => {
    const { name } = component;
    const value = Object.hasOwn(values, name) ? (values[name] ?? "") : "";
    const onChange = (ref: string): void => edit((now) => ({ components: { ...now.components, [name]: ref } }));
    const [field, hint] = [`${id}-${name}`, `${id}.${name}`];
    return (
      <div key={name} className="grid grid-cols-1 items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
        <div className="wrap-anywhere">
          <label htmlFor={field} className="font-medium">
            {name}
          </label>
          <p id={hint} className="text-xs text-muted">
            {value ? "Stays set until it is changed or cleared" : automatic(component)}
          </p>
        </div>
        <div className="flex items-center gap-1">
          <RefPicker id={field} hint={hint} project={project.name} component={name} value={value} onChange={onChange} />
          {value && (
            <Button
              look="quiet"
              icon={X}
              aria-label={`Clear ${name}`}
              onClick={() => {
                onChange("");
                document.getElementById(field)?.focus();
              }}
            />
          )}
        </div>
      </div>
    );
  });
}

/** One folded line, since most people launch a branch as it is. */
export function LaunchComponents({ branch, ...fields }: Props & { branch: Branch }): ReactNode {
  const { project, values } = fields;
  const [open, setOpen] = useState(Object.keys(values).length > 0);
  const refOf = ({ repository, fallback }: ComponentInfo): string =>
    (branch.repositories?.some(({ name }) => name === repository) ?? true)
      ? "this branch"
      : (fallback ?? "its default branch");
  const set = new Map(Object.entries(values));
  return (
    <div className="space-y-4">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-1.5 rounded-sm text-left leading-6"
      >
        <ChevronRight className={clsx("text-muted", open && "rotate-90")} />
        <span className="mr-1.5 font-medium">Components</span>{" "}
        {!open && (
          <span className="truncate text-xs text-muted">
            {project.components?.map((each) => `${each.name}: ${set.get(each.name) ?? refOf(each)}`).join(" · ")}
          </span>
        )}
      </button>
      {open && <ComponentFields {...fields} automatic={(component) => `Runs ${refOf(component)}`} />}
    </div>
  );
}
