import type { Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { blockerOf, type Confinement, type Rule } from "./confinement";
import { backends, hosts, services } from "./hosts";
import { kinds, namespaces, secrets } from "./kinds";
import { metadata } from "./metadata";
import { volumes } from "./objects";
import { pods } from "./pods";
import { bindings, roles } from "./rights";

const rules: Rule[] = [kinds, namespaces, secrets, pods, hosts, services, backends, roles, bindings, volumes, metadata];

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
