import { refOf } from "@/lib/kube/object";
import type { Manifest } from "@/lib/manifests/manifest";
import { problem, type Problem } from "@/lib/model/problem";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import type { RolloutChecks } from "@/lib/rollout/checks";
import { matches, type Confinement } from "@/lib/stack/confine/confinement";
import { hostClaims } from "@/lib/stack/confine/host-claims";
import { findHolders, overlap } from "@/lib/stack/confine/host-holders";
import { isInDomain } from "@/lib/stack/confine/hosts";

const MOST_HOSTS = 20;

function routedHosts({ object }: Pick<Manifest, "object">): string[] {
  return hostClaims(object).flatMap(({ routes, value }) => (routes ? value : []));
}

/** An entry of `allow.hosts` that ends in no domain, such as `*`, would let a branch name any host on the network. */
function isGiven(confinement: Confinement, host: string): boolean {
  const entries = confinement.allow.hosts?.filter((entry) => /(^|\.)[^*.]+\.[^*.]+$/.test(entry)) ?? [];
  return isInDomain(confinement, host) || entries.some((entry) => matches(entry, host));
}

/**
 * A request can choose the address and a branch its Ingress, and a server would ask with its own place in the network.
 * So the port is the project's, and the host one that the environment serves, or that is its own and nobody else's.
 */
async function isOwnAddress(
  { cluster }: Context,
  { project, stack }: Target,
  confinement: Confinement,
  { hostname, port }: URL,
  served: string[],
): Promise<boolean> {
  const projectPort = /^https?:\/\/[^/?#]*:(\d+)([/?#]|$)/i.exec(project?.url ?? "")?.[1];
  if (port !== "" && port !== projectPort) return false;
  if (served.includes(hostname) || confinement.domain[0] === hostname) return true;
  if (!confinement.ownHosts.includes(hostname)) return false;
  const { objects } = await findHolders(cluster, [hostname], stack);
  return !objects.some((object) => routedHosts({ object }).includes(hostname));
}

function cannotAsk(message: string, fix: string): { blockers: Problem[] } {
  return { blockers: [problem({ code: "check-address", message, fix })] };
}

/** What a deploy's checks are to ask. Without its project at hand, an environment keeps those that it had. */
export async function planChecks(
  context: Context,
  target: Target,
  { address, manifests, confinement }: { address: string | null; manifests: Manifest[]; confinement?: Confinement },
): Promise<{ checks?: RolloutChecks; blockers: Problem[] }> {
  const wanted = target.project ? target.project.checks : target.record?.rollout.checks?.wanted;
  if (!wanted?.length) return { blockers: [] };
  const url = URL.parse(address ?? "");
  if (!url) {
    const fix = "Give the project a `url`, or the manifests an Ingress with a host, or remove `checks`.";
    return cannotAsk("The project has checks, and the environment has no address to ask.", fix);
  }
  const served = [...new Set(manifests.flatMap(routedHosts))].filter(
    (host) => !host.includes("*") && (!confinement || isGiven(confinement, host)),
  );
  if (confinement && !(await isOwnAddress(context, target, confinement, url, served))) {
    const fix = "Use the project's `url`, or a host in its domain that an Ingress of this environment serves.";
    return cannotAsk(`The checks would ask ${url.host}, which is not this environment's own address.`, fix);
  }
  const routes = manifests
    .filter((manifest) => routedHosts(manifest).some((host) => host === "*" || overlap(host, url.hostname)))
    .map(({ object, file, lineOf }) => ({ ...refOf(object), file, line: lineOf([]) }));
  const checks = {
    wanted,
    address: url.origin + url.pathname.replace(/\/$/, ""),
    hosts: [...new Set([url.hostname, ...served])].slice(0, MOST_HOSTS),
    routes: routes.slice(0, MOST_HOSTS),
  };
  return { checks, blockers: [] };
}
