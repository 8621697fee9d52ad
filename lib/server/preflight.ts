import type { Installation } from "@/lib/environments/context";
import { OffshootError } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";

/** What the server does to its own objects in the control namespace. */
const needs = [
  { group: "", resource: "configmaps", verbs: ["get", "list", "watch", "create", "update", "delete"] },
  { group: "", resource: "secrets", verbs: ["get", "list", "create", "patch", "delete"] },
  { group: "coordination.k8s.io", resource: "leases", verbs: ["get", "list", "create", "update", "delete"] },
];

/** Fails at the start, and names every missing right, where a server would otherwise fail at its first deploy. */
export async function checkRights({ cluster, store: { namespace } }: Installation): Promise<void> {
  const allowed = async (group: string, resource: string, verb: string): Promise<boolean> => {
    const review = await cluster.request<{ status?: { allowed?: boolean } }>({
      method: "POST",
      path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
      body: { spec: { resourceAttributes: { namespace, group, resource, verb } } },
    });
    return review.status?.allowed === true;
  };
  const missing = await Promise.all(
    needs.map(async ({ group, resource, verbs }) => {
      const answers = await Promise.all(verbs.map((verb) => allowed(group, resource, verb)));
      const refused = verbs.filter((_, position) => !answers[position]);
      return refused.length > 0 ? [`${enumerate(refused)} ${resource}`] : [];
    }),
  );
  if (missing.flat().length === 0) return;
  throw new OffshootError({
    class: "forbidden",
    code: "missing-right",
    message: `In the namespace ${namespace}, where Offshoot keeps its records, this account may not ${missing.flat().join("; ")}.`,
    fix: "Ask the cluster's administrator for a Role that allows it, use another account with --context, or name another namespace in OFFSHOOT_NAMESPACE.",
  });
}
