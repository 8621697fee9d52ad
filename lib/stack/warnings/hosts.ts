import { unless } from "@/lib/kube/errors";
import { marks } from "@/lib/kube/marks";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import { enumerate } from "@/lib/model/text";
import { unanswered, type Rule, type Scene } from "./scene";

const ingresses = { apiVersion: "networking.k8s.io/v1", kind: "Ingress" };

interface Table {
  rows?: { cells: unknown[] }[] | null;
}

function hostsOf(ingress: KubeObject): (string | undefined)[] {
  return itemsAt(ingress, ["spec", "rules"]).map((rule) => textAt(rule, ["host"]));
}

/**
 * Other environments' Ingresses, unless none of them can have one of these hosts. With thousands of environments, the
 * table that `kubectl get` prints tells that in a small part of the bytes. It abbreviates long lists of hosts.
 */
async function rivals(
  { cluster, target }: Scene,
  hosts: ReadonlySet<string>,
  namespace?: string,
): Promise<KubeObject[]> {
  const labelSelector = `${marks.environment},${marks.environment}!=${target.environment}`;
  const { rows } = await cluster.request<Table>({
    path: await cluster.path({ ...ingresses, namespace }),
    query: { labelSelector, includeObject: "None", resourceVersion: "0" },
    accept: "application/json;as=Table;g=meta.k8s.io;v=v1",
  });
  const words = (rows ?? []).flatMap(({ cells }) => cells.join(",").split(/[ ,]/));
  return words.some((word) => hosts.has(word) || word === "more...")
    ? cluster.list(ingresses, { namespace, labelSelector })
    : [];
}

/** An Ingress host that another environment holds. An account that sees one namespace is told about that one. */
export const takenHosts: Rule = async (scene) => {
  const own = scene.ofKind("Ingress.networking.k8s.io");
  const hosts = new Set(own.flatMap(({ object }) => hostsOf(object).flatMap((host) => host || [])));
  if (hosts.size === 0) return [];
  const others = await rivals(scene, hosts)
    .catch(unless(403))
    .then((found) => found ?? rivals(scene, hosts, scene.target.namespace))
    .catch(unanswered);
  return own.flatMap((manifest) =>
    hostsOf(manifest.object).flatMap((host, index) => {
      const holders = (others ?? []).filter(
        (other) => host && !other.metadata.deletionTimestamp && hostsOf(other).includes(host),
      );
      if (holders.length === 0) return [];
      const names = [...new Set(holders.map(({ metadata }) => metadata.labels?.[marks.environment] ?? ""))];
      return problemAt(manifest, ["spec", "rules", index, "host"], {
        code: "host-taken",
        message: `The host ${host} is already held by the ${names.length > 1 ? "environments" : "environment"} ${enumerate(names)}, so its requests may go there.`,
        evidence: holders
          .slice(0, 5)
          .map((holder) => `${labelOf(holder)} in the namespace ${holder.metadata.namespace}`),
        fix: "Give each environment its own host, such as ${ENVIRONMENT}.review.example.com.",
      });
    }),
  );
};
