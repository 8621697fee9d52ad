import { isDeepStrictEqual } from "node:util";
import { gateIn } from "@/lib/config/by-cluster";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { fillText } from "@/lib/manifests/variables";
import { branchSlug } from "@/lib/sources/names";
import type { Confinement } from "@/lib/stack/confine/confinement";
import { objectEntry } from "@/lib/stack/confine/objects";
import type { Rendered } from "./draft";

/** The host of an address, with the variables that it still has. */
function hostOf(address: string): string {
  return /^https?:\/\/(?:[^/?#]*@)?([^/?#:]*)/i.exec(address)?.[1] ?? "";
}

/** A variable stands for any text. A host that ends in one has no domain, since a request could make it any. */
function domainOf(url: string | undefined): string[] {
  const pattern = hostOf(url ?? "")
    .replace(/\$\{\w+\}/g, "*")
    .toLowerCase();
  if (!/^(.*\.)?[^*.]+$/.test(pattern)) return [];
  // With a variable in its first label, admin-shop-… is inside as well as admin.shop-….
  return /^[^.]*\*/.test(pattern) ? [pattern, `*-${pattern}`] : [pattern];
}

/** What holds for an environment of a server. It comes from offshoot.yaml alone: from no request, and no revision. */
export function confinementOf(
  { served, projects, clusterName }: Pick<Context, "served" | "projects" | "clusterName">,
  { stack, project, projectName, branch }: Pick<Target, "stack" | "project" | "projectName" | "branch">,
): Confinement | undefined {
  if (!served) return undefined;
  const names = { ENVIRONMENT: stack.name, NAMESPACE: stack.namespace };
  const allow = Object.entries(project?.allow ?? {}).map(([key, entries]) => [
    key,
    entries?.map((entry) => fillText(entry, names)),
  ]);
  // A link may lead to somebody else's site, so it counts only if its host has the environment's name.
  const links = Object.values(project?.links ?? {}).filter((link) => hostOf(link).includes("${ENVIRONMENT}"));
  const slug: Record<string, string> = branch ? { BRANCH_SLUG: branchSlug(branch) } : {};
  const ownHosts = [project?.url ?? "", ...links]
    .map((address) => fillText(hostOf(address), { ...names, ...slug }).toLowerCase())
    .filter((host) => host && !host.includes("${"));
  const sharedHosts = project?.allow?.hosts ?? [];
  return {
    stack,
    project: projectName,
    allow: Object.fromEntries(allow),
    domain: domainOf(project?.url),
    ownHosts,
    sharedHosts,
    gateways: project?.gateways ?? [],
    gate: project?.access === "public" ? undefined : gateIn(projects.settings, clusterName),
  };
}

/**
 * Only a command line, with its user's own rights, can make an environment without a project, and no `allow` can speak
 * for one. So a server repeats its revisions, as long as the request changes nothing in them.
 */
function repeatsCommandLine({ projectName }: Target, { stored, images, env, cloned }: Rendered): boolean {
  const isSame =
    stored !== undefined && !cloned && Object.keys(images).length === 0 && isDeepStrictEqual(env, stored.env);
  return projectName === null && isSame;
}

/** For a revision that is taken as it was stored: it keeps its patches, and reaches nothing more that is another's. */
function withPatches(confinement: Confinement, { stack }: Target): Confinement {
  const patched = [...stack.inventory.values()]
    .filter(({ patch }) => patch)
    .map((ref) => objectEntry(confinement, ref));
  return { ...confinement, allow: { objects: [...(confinement.allow.objects ?? []), ...patched] } };
}

/** What a plan's steps are held to. `manifests` is absent for a revision that is taken as it was stored. */
export function boundsOf(
  context: Context,
  target: Target,
  rendered: Rendered,
  looksOnly: boolean,
): { manifests?: Confinement; liveObjects?: Confinement } {
  const confinement = confinementOf(context, target);
  if (confinement && (looksOnly || repeatsCommandLine(target, rendered))) {
    return { liveObjects: withPatches(confinement, target) };
  }
  return { manifests: confinement, liveObjects: confinement };
}
