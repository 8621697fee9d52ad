import type { Target } from "@/lib/operations/target";
import type { Project } from "@/lib/config/project";
import type { Copy } from "@/lib/stack/copies/copy";
import { isUntrusted } from "./trust";

export function copiesOf(project: Project, controlNamespace: string): Copy[] {
  return project.copy.map(({ kind, from = controlNamespace, name }) => ({ kind, from, name }));
}

/** With no configuration at hand, as in a rollback from another machine, an environment keeps what it has. */
export function wantedCopies(target: Target): Copy[] {
  const { project, record, stack } = target;
  if (isUntrusted(target)) return [];
  return project ? copiesOf(project, stack.controlNamespace) : (record?.copies ?? []);
}
