import { canI } from "@/lib/kube/access-review";
import type { Cluster } from "@/lib/kube/cluster";
import { statusOf } from "@/lib/kube/errors";
import { isCustom } from "@/lib/kube/kinds";
import { groupOf, labelOf } from "@/lib/kube/object";
import { checkAgainstSchema } from "@/lib/manifests/checks/validate";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { attempt } from "./dry-run";
import { explainRefusal } from "./refusals";

const RBAC = "rbac.authorization.k8s.io";

async function missingRight(cluster: Cluster, manifest: Manifest, resource: string): Promise<Problem[]> {
  const { object } = manifest;
  const [group, { namespace }] = [groupOf(object.apiVersion), object.metadata];
  const what = group ? `${resource}.${group}` : resource;
  if (await canI(cluster, "create", what, namespace)) return [];
  const where = namespace ? `in the namespace ${namespace}` : "cluster-wide";
  const right = problemAt(manifest, [], {
    code: "missing-right",
    message: `${labelOf(object)}: The cluster does not let this account create ${what} ${where}.`,
    fix: `Ask the cluster's administrator for a ${namespace ? "Role" : "ClusterRole"} that allows it. In Offshoot's chart, that is extraRules.`,
  });
  return [right];
}

/** Only a dry run tells whether a role grants more than its maker holds. Its other answers would tell what exists. */
async function escalation(cluster: Cluster, manifest: Manifest): Promise<Problem[]> {
  const { apiVersion, kind } = manifest.object;
  if (groupOf(apiVersion) !== RBAC || !kind.endsWith("Role")) return [];
  const { error } = await attempt(cluster.create(manifest.object, { dryRun: true }));
  const escalates = statusOf(error)?.message.includes("attempting to grant RBAC permissions");
  return escalates ? explainRefusal(cluster, manifest, error) : [];
}

/**
 * The blockers that await manifests that cannot be planned yet. It reads no live object, so that a branch learns nothing
 * of what is beyond its environment.
 */
export async function checkUnplanned(
  cluster: Cluster,
  manifests: Manifest[],
  { rights }: { rights: boolean },
): Promise<Problem[]> {
  const found = await inParallel(manifests, async (manifest) => {
    const resource = await cluster.discovery.find(manifest.object);
    if (!resource) return [];
    // A custom kind's schema may be about to change, with a CRD in the same manifests.
    const invalid = isCustom(manifest.object) ? [] : await checkAgainstSchema(cluster, manifest);
    const lacking = rights ? await missingRight(cluster, manifest, resource.plural) : [];
    return [...invalid, ...lacking, ...(rights && lacking.length === 0 ? await escalation(cluster, manifest) : [])];
  });
  return found.flat();
}
