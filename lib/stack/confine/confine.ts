import type { Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { blockerOf, type Confinement, type ConfinementRule } from "./confinement";
import { backends, hosts, ruleTexts, services, ungated } from "./hosts";
import { kinds, namespaces, secrets } from "./kinds";
import { metadata } from "./metadata";
import { volumes } from "./objects";
import { pods } from "./pods";
import { bindings, roleRule } from "./rights";

const rules: ConfinementRule[] = [
  kinds,
  namespaces,
  secrets,
  pods,
  hosts,
  ruleTexts,
  services,
  backends,
  roleRule,
  bindings,
  volumes,
  metadata,
  ungated,
];

/** Sorts out the manifests that reach beyond their environment. They have their final namespaces, and are deployed with `beside`. */
export function confine(
  all: Manifest[],
  confinement: Confinement | undefined,
  beside: readonly Manifest[] = all,
): { manifests: Manifest[]; blockers: Problem[] } {
  if (!confinement) return { manifests: all, blockers: [] };
  const found = all.map((manifest) =>
    rules
      .flatMap((rule) => rule(manifest, confinement, beside))
      .map((reach) => blockerOf(confinement, manifest, reach)),
  );
  return { manifests: all.filter((_, index) => found[index]?.length === 0), blockers: found.flat() };
}
