import type { DiscoverRule } from "@/lib/config/discover";
import { makesClaim } from "./companions";
import { reasonToSpareByName, type Protected } from "./guards";
import type { DiscoveredObject } from "./discovered";
import { groupRules, namespaceRules, targetNames } from "./target";

/** An environment without a record, as the objects that make it up. */
export interface DiscoveredGroup {
  name: string;
  namespace: string;
  /** The label's value or the namespace's name, which may be a branch's slug. */
  value: string;
  rules: DiscoverRule[];
  labels: Record<string, string>;
  members: DiscoveredObject[];
  /** Set if it is a whole namespace. */
  home?: DiscoveredObject;
}

function commonLabels([first, ...rest]: DiscoveredObject[]): Record<string, string> {
  const shared = Object.entries(first?.labels ?? {});
  return Object.fromEntries(shared.filter(([key, value]) => rest.every(({ labels }) => labels[key] === value)));
}

function findGroups(namespace: string, seen: DiscoveredObject[], rules: readonly DiscoverRule[]): DiscoveredGroup[] {
  const keys = new Set(
    rules.flatMap((rule) => ("groupBy" in rule && rule.namespace === namespace ? rule.groupBy : [])),
  );
  const byValue = new Map<string, Set<DiscoveredObject>>();
  for (const object of seen) {
    if (object.kind === "Namespace" || object.spared) continue;
    for (const value of [...keys].flatMap((key) => object.labels[key] ?? [])) {
      byValue.set(value, (byValue.get(value) ?? new Set<DiscoveredObject>()).add(object));
    }
  }
  const sets = seen.filter(({ claims }) => claims);
  const claims = seen.filter(({ kind, spared }) => kind === "PersistentVolumeClaim" && !spared);
  return [...byValue].flatMap(([value, candidates]) => {
    const found = groupRules(rules, namespace, value);
    const labelled = [...candidates].filter(({ labels }) => found.some(({ groupBy }) => labels[groupBy] === value));
    const isForeign = (claim: DiscoveredObject): boolean =>
      claim.kind === "PersistentVolumeClaim" && sets.some((set) => !labelled.includes(set) && makesClaim(set, claim));
    const own = labelled.filter((object) => !isForeign(object));
    const made = own.flatMap((set) => (set.claims ? claims.filter((claim) => makesClaim(set, claim)) : []));
    const roots = own.filter(({ derived }) => !derived);
    if (roots.length === 0) return [];
    const members = [...new Set([...own, ...made])];
    const name = targetNames.group(namespace, value);
    return { name, namespace, value, rules: found, labels: commonLabels(roots), members };
  });
}

/** The environments that `discover` finds among what was seen in one namespace. */
export function findIn(
  namespace: string,
  seen: DiscoveredObject[],
  rules: readonly DiscoverRule[],
  names: Protected,
): DiscoveredGroup[] {
  if (namespace === names.control) return [];
  const groups = findGroups(namespace, seen, rules);
  const home = seen.find(({ kind }) => kind === "Namespace");
  const found = home ? namespaceRules(rules, namespace, home.labels) : [];
  if (!home || found.length === 0 || reasonToSpareByName(namespace, names)) return groups;
  if (seen.some(({ spared, derived }) => spared && !derived)) return groups;
  const { "kubernetes.io/metadata.name": _name, ...labels } = home.labels;
  return [
    ...groups,
    { name: targetNames.namespace(namespace), namespace, value: namespace, rules: found, labels, members: seen, home },
  ];
}
