import { OffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import { matchesSelector, parseSelector, type Labels } from "@/lib/model/selector";
import type { DiscoverRule, GroupRule, NamespaceRule } from "@/lib/config/discover";
import { DNS_LABEL } from "@/lib/sources/names";

/** Something without a record that can be torn down. Its name says which it is. */
export type UnmanagedTarget = { name: string } & (
  | { type: "group"; namespace: string; value: string; rules: GroupRule[] }
  | { type: "namespace"; namespace: string }
  | { type: "leftover"; environment: string }
);

export const targetNames = {
  group: (namespace: string, value: string): string => `${value}.${namespace}`,
  namespace: (namespace: string): string => `namespace_${namespace}`,
  leftover: (environment: string): string => `leftover_${environment}`,
};

function fits(pattern: string, text: string): boolean {
  const source = pattern.replace(/\./g, "\\.").replace(/\*+/g, ".*").replace(/\?/g, ".");
  return new RegExp(`^${source}$`).test(text);
}

export function excludes({ exclude }: DiscoverRule, value: string): boolean {
  return exclude.some((pattern) => fits(pattern, value));
}

/** Whether this rule, taken alone, finds the value. */
export function admits({ match, exclude }: DiscoverRule, value: string): boolean {
  const matches = (pattern: string): boolean => fits(pattern, value);
  return value !== "" && (match.length === 0 || match.some(matches)) && !exclude.some(matches);
}

/** The rules that make a group of this value. What one rule excludes, another on the same label does not bring in. */
export function groupRules(rules: readonly DiscoverRule[], namespace: string, value: string): GroupRule[] {
  const here = rules.filter((rule) => "groupBy" in rule).filter((rule) => rule.namespace === namespace);
  const excluding = here.filter((rule) => excludes(rule, value));
  return here.filter((rule) => admits(rule, value) && !excluding.some(({ groupBy }) => groupBy === rule.groupBy));
}

export function rulesSelecting(rules: readonly DiscoverRule[], labels: Labels): NamespaceRule[] {
  return rules
    .filter((rule) => "namespaceSelector" in rule)
    .filter(({ namespaceSelector }) => matchesSelector(parseSelector(namespaceSelector), labels));
}

/** The rules that make an environment of this namespace. There are none if one that selects it excludes it. */
export function namespaceRules(rules: readonly DiscoverRule[], name: string, labels: Labels): NamespaceRule[] {
  const selecting = rulesSelecting(rules, labels);
  const excluded = selecting.some((rule) => excludes(rule, name));
  return excluded ? [] : selecting.filter((rule) => admits(rule, name));
}

/** Whether a rule could as well find something that many environments share, such as `app=postgres`. */
export function isBroad(rule: DiscoverRule): boolean {
  if (rule.match.length > 0 && rule.match.every((pattern) => /[^*?]/.test(pattern))) return false;
  return "groupBy" in rule || matchesSelector(parseSelector(rule.namespaceSelector), {});
}

export function noSuchTarget(name: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-such-environment",
    message: `There is no environment named ${name}.`,
    fix:
      originOf(name) === "leftover"
        ? "See which leftovers there are with `offshoot stale`."
        : "See which there are with `offshoot list`. Other tools' environments need the --config that has `discover`.",
  });
}

/** Resolves a name by the `discover` rules, so that only what they find can be torn down. */
export function targetOf(name: string, rules: readonly DiscoverRule[]): UnmanagedTarget {
  const dot = name.lastIndexOf(".");
  const rest = name.slice(name.indexOf("_") + 1);
  if (dot > 0) {
    const [value, namespace] = [name.slice(0, dot), name.slice(dot + 1)];
    const found = groupRules(rules, namespace, value);
    if (found.length > 0) return { type: "group", name, namespace, value, rules: found };
  } else if (DNS_LABEL.test(rest)) {
    if (name === targetNames.leftover(rest)) return { type: "leftover", name, environment: rest };
    if (name === targetNames.namespace(rest)) return { type: "namespace", name, namespace: rest };
  }
  throw noSuchTarget(name);
}
