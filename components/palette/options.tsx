import clsx from "clsx";
import { Command } from "cmdk";
import type { ReactNode } from "react";
import { EnvironmentName } from "@/components/environment/environment-name";
import type { MenuAction } from "@/components/ui/menu";
import { StatusLabel } from "@/components/ui/status";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";

export function Group({ heading, children }: { heading: string; children: ReactNode[] }): ReactNode {
  if (children.length === 0) return null;
  return (
    <Command.Group heading={<div className="px-2 py-1.5 text-xs text-muted">{heading}</div>}>{children}</Command.Group>
  );
}

export function CommandOption({ action, onSelect }: { action: MenuAction; onSelect: () => void }): ReactNode {
  const { label, icon: Icon, refusal, danger } = action;
  return (
    <Command.Item
      value={label}
      disabled={refusal !== undefined}
      className={clsx("option py-1", danger && !refusal && "text-bad")}
      onSelect={onSelect}
    >
      <Icon className={clsx(!danger && "text-muted")} />
      <span className="min-w-0">
        <span className="block truncate">{label}</span>
        {refusal && <span className="block text-xs">{refusal}</span>}
      </span>
    </Command.Item>
  );
}

export function EnvironmentOption({ row, onSelect }: { row: Environment; onSelect: () => void }): ReactNode {
  return (
    <Command.Item value={qualifiedName(row)} className="option" onSelect={onSelect}>
      <span className="min-w-0 flex-1 py-1">
        <EnvironmentName environment={row} className="font-medium" />
      </span>
      <StatusLabel status={row.status} />
    </Command.Item>
  );
}
