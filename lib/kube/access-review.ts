import type { Cluster } from "./cluster";

/**
 * Whether this account has a right: with no namespace, in all of them. `what` is as kubectl writes it,
 * such as `jobs.batch` or `pods/log`.
 */
export async function canI(cluster: Cluster, verb: string, what: string, namespace?: string): Promise<boolean> {
  const [, resource, group = "", subresource] = /^([^./]+)(?:\.([^/]+))?(?:\/(.+))?$/.exec(what) ?? [];
  const review = await cluster.request<{ status?: { allowed?: boolean } }>({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    body: { spec: { resourceAttributes: { namespace, group, resource, subresource, verb } } },
  });
  return review.status?.allowed === true;
}
