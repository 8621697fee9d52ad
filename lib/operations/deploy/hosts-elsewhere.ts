import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { clusterNameOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { hostClaims } from "@/lib/stack/confine/host-claims";
import { overlap } from "@/lib/stack/confine/host-holders";

/**
 * One gate answers for every cluster, and knows an environment by its host. So a branch may not take one that another
 * project has in another cluster, as far as the server last knew that cluster.
 */
export function hostsElsewhereBlockers(context: Context, target: Target, manifests: Manifest[]): Problem[] {
  const { record, project, projectName } = target;
  const others = context.fleet?.all().filter((member) => clusterNameOf(member) !== clusterNameOf(context)) ?? [];
  const allowed = [...(record?.routes?.hosts ?? []), ...(project?.allow.hosts ?? [])];
  const claims = manifests.flatMap((manifest) =>
    hostClaims(manifest.object).flatMap((claim) =>
      claim.routes && !allowed.includes(claim.value) ? { ...claim, manifest } : [],
    ),
  );
  return others.flatMap((member) =>
    claims.flatMap(({ manifest, path, value }) => {
      const isTaken = member.index
        ?.heads()
        .some(
          (head) =>
            head.intent !== "deleted" &&
            head.project !== projectName &&
            head.routes?.hosts.some((host) => overlap(host, value)),
        );
      if (!isTaken) return [];
      return problemAt(manifest, path, {
        code: "host-taken",
        message: `The host ${value} belongs to another project's environment, in the cluster ${clusterNameOf(member)}.`,
        fix: "Use a host with this environment's name in it, or give each cluster a `url` in a domain of its own.",
      });
    }),
  );
}
