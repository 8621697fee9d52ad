import { labelOf } from "@/lib/kube/object";
import { parseServerPath, textAt } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Findings, Problem } from "@/lib/model/problem";
import { blockerOf, permits, type Confinement, type Rule } from "./confinement";
import { backends, hostReach, hosts, isOwnHost, services } from "./hosts";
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

/** Makes a blocker of each warning that a host is another environment's, unless the project gives it to this one too. */
export function refuseTakenHosts(
  warnings: Problem[],
  manifests: Manifest[],
  confinement: Confinement | undefined,
): Findings {
  const findings: Findings = { warnings: [], blockers: [] };
  for (const warning of warnings) {
    const isIt = ({ object, file }: Manifest): boolean => labelOf(object) === warning.object && file === warning.file;
    const path = parseServerPath(warning.field ?? "");
    const manifest = warning.code === "host-taken" ? manifests.find(isIt) : undefined;
    const host = textAt(manifest?.object, path);
    if (!confinement || !manifest || !host || isOwnHost(confinement, host) || permits(confinement, "hosts", host)) {
      findings.warnings.push(warning);
      continue;
    }
    const reach = hostReach(confinement, path, host, `claims the host ${host}, which another environment holds`);
    findings.blockers.push({ ...blockerOf(confinement, manifest, reach), evidence: warning.evidence });
  }
  return findings;
}
