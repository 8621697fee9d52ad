import { cloneJson } from "@/lib/kube/json";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Findings, Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { mapInSlices, yieldIfBusy } from "@/lib/model/time-slice";
import { allowFix, type Confinement } from "@/lib/stack/confine/confinement";
import { isAllowedKind } from "@/lib/stack/confine/kinds";
import { isSystemNamespace, type Stack } from "@/lib/stack/stack";
import { moveReferences } from "./namespace-references";
import type { Scoped } from "./scope";
import { moveAddresses, namesakeWarnings } from "./service-addresses";
import { serviceNamesOf } from "./service-names";

export interface Allowances {
  kinds: string[];
  namespaces: string[];
}

type Home = Pick<Stack, "namespace" | "controlNamespace">;

function isNamespace({ manifest }: Scoped): boolean {
  return groupKind(manifest.object) === "Namespace";
}

function namedBy(item: Scoped): string | undefined {
  const { metadata } = item.manifest.object;
  return isNamespace(item) ? metadata.name : (item.namespaced && metadata.namespace) || undefined;
}

export function allowNamespaceFix(namespace: string, confinement?: Confinement): string {
  if (confinement) return allowFix(confinement, "namespaces", [namespace]);
  return `pass --allow-namespace ${namespace}, or add it to the project's allow.namespaces`;
}

function namespaceBlocker(item: Scoped, namespace: string, why: string, confinement?: Confinement): Problem {
  const { object } = item.manifest;
  return problemAt(item.manifest, ["metadata", isNamespace(item) ? "name" : "namespace"], {
    code: "namespace-not-allowed",
    message: `${labelOf(object)} names the namespace ${namespace}, ${why}.`,
    fix: `Leave the namespace out to put it into the environment's. To deploy it there, ${allowNamespaceFix(namespace, confinement)}.`,
    allow: { namespaces: [namespace] },
  });
}

function kindBlocker({ manifest }: Scoped, confinement?: Confinement): Problem {
  const { kind } = manifest.object;
  const allowing = confinement
    ? allowFix(confinement, "kinds", [groupKind(manifest.object)])
    : `pass --allow-kind ${kind}, or add ${kind} to the project's allow.kinds`;
  return problemAt(manifest, ["kind"], {
    code: "kind-not-allowed",
    message: `${labelOf(manifest.object)} is cluster-scoped, so every environment would share it.`,
    fix: `Take it out of these manifests, or ${allowing}.`,
    allow: { kinds: [groupKind(manifest.object)] },
  });
}

/** Points a binding's subjects at the namespace that their accounts move to. */
function moveSubjects(object: KubeObject, from: string, to: string): void {
  if (!object.kind.endsWith("RoleBinding")) return;
  const account = new RegExp(`^(system:serviceaccounts?:)${from.replace(/\W/g, "\\$&")}(?=:|$)`);
  for (const subject of itemsAt(object, ["subjects"])) {
    if (subject.namespace === from) subject.namespace = to;
    if (typeof subject.name === "string") subject.name = subject.name.replace(account, `$1${to}`);
  }
}

function place({ manifest, namespaced }: Scoped, from: string | undefined, to: string): Manifest {
  const object = cloneJson(manifest.object);
  if (!namespaced) delete object.metadata.namespace;
  else if (!object.metadata.namespace || object.metadata.namespace === from) object.metadata.namespace = to;
  if (from) moveSubjects(object, from, to);
  return { ...manifest, object };
}

/** Makes the addresses and references in the manifests follow the objects that moved, in place. */
async function followMove(
  placed: Manifest[],
  from: string | undefined,
  to: string,
  allowed: string[],
): Promise<Problem[]> {
  const atHome = placed.map(({ object }) => object).filter(({ metadata }) => metadata.namespace === to);
  const [services, moved] = [serviceNamesOf(atHome), new Set(atHome.map(labelOf))];
  const move = from === undefined ? undefined : { from, to, services };
  const found = await mapInSlices(placed, (manifest) => [
    ...(move ? [...moveAddresses(manifest, move), ...moveReferences(manifest, moved, move)] : []),
    ...namesakeWarnings(manifest, services, [to, from ?? to, ...allowed]),
  ]);
  return found.flat();
}

function movedWarning(first: Scoped, from: string, to: string, confinement?: Confinement): Problem {
  return problemAt(first.manifest, ["metadata", isNamespace(first) ? "name" : "namespace"], {
    code: "namespace-moved",
    message: `The manifests name the namespace ${from}. Their objects go into ${to} instead, and so do the addresses of their Services.`,
    fix: `Leave the namespace out, or write \${NAMESPACE}. To really deploy there, ${allowNamespaceFix(from, confinement)}.`,
  });
}

/** Puts each manifest into its final namespace, also those that are `refused` for reaching beyond the environment. */
export async function placeInNamespace(
  scoped: Scoped[],
  home: Home,
  allow: Allowances,
  confinement?: Confinement,
): Promise<Findings & { manifests: Manifest[]; refused: Set<Manifest> }> {
  const isProtected = (name: string): boolean =>
    name !== home.namespace && (isSystemNamespace(name) || name === home.controlNamespace);
  const named = [...new Set(scoped.flatMap((item) => namedBy(item) ?? []))];
  const own = named.filter((name) => !allow.namespaces.includes(name) && !isProtected(name));
  const from = own.length === 1 && own[0] !== home.namespace ? own[0] : undefined;

  function refuse(item: Scoped): Problem[] {
    const name = namedBy(item);
    const found =
      item.namespaced || isAllowedKind(item.manifest.object, allow.kinds) ? [] : [kindBlocker(item, confinement)];
    if (name && name !== from && name !== home.namespace && !allow.namespaces.includes(name)) {
      const why = isProtected(name)
        ? `which is ${isSystemNamespace(name) ? "Kubernetes'" : "Offshoot's"} own`
        : `and the manifests name several: ${enumerate(own)}`;
      found.unshift(namespaceBlocker(item, name, why, confinement));
    }
    return found;
  }

  const findings: Findings = { warnings: [], blockers: [] };
  const manifests: Manifest[] = [];
  const refused = new Set<Manifest>();
  for (const item of scoped) {
    await yieldIfBusy();
    if (isNamespace(item) && [from, home.namespace].includes(namedBy(item))) {
      findings.warnings.push(
        problemAt(item.manifest, [], {
          code: "namespace-dropped",
          message: `${labelOf(item.manifest.object)} is left out, because the environment has its namespace already.`,
          fix: "Remove it from the manifests. A project's namespaceLabels and namespaceAnnotations take its place.",
        }),
      );
      continue;
    }
    const [blockers, placed] = [refuse(item), place(item, from, home.namespace)];
    findings.blockers.push(...blockers);
    manifests.push(placed);
    if (blockers.length > 0) refused.add(placed);
  }
  const first = from && scoped.find((item) => namedBy(item) === from);
  if (first) findings.warnings.unshift(movedWarning(first, from, home.namespace, confinement));
  findings.warnings.push(...(await followMove(manifests, from, home.namespace, allow.namespaces)));
  return { ...findings, manifests, refused };
}
