import { canI } from "@/lib/kube/access-review";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { textAt } from "@/lib/kube/path";
import type { Check } from "@/lib/model/setup";
import { count, enumerate } from "@/lib/model/text";
import type { Project } from "@/lib/config/project";
import { namespaceRef } from "@/lib/stack/stack";
import { check, failed, skipped, warned } from "./check";

export async function describeConnection(cluster: Cluster): Promise<string> {
  const version = textAt(await cluster.request({ path: "/version" }), ["gitVersion"]);
  // Anybody may read the version, so this is what proves the credentials.
  await cluster.request({ path: "/apis" });
  const review = await cluster
    .request({ method: "POST", path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", body: {} })
    .catch(unless(403, 404));
  const user = textAt(review, ["status", "userInfo", "username"]);
  return `Kubernetes ${version} at ${cluster.transport.server}, in the context ${cluster.context}${user ? `, as ${user}` : ""}.`;
}

function checkApis(cluster: Cluster): Promise<Check> {
  return check("cluster", "APIs", async () => {
    const { resources, unanswered } = await cluster.discovery.all();
    if (unanswered.length === 0) return `All answer, with ${count(resources.length, "kind")}.`;
    return warned({
      code: "api-unanswered",
      message: `The cluster does not answer for ${enumerate(unanswered)}, which keeps namespaces from being deleted.`,
      fix: "Mend or remove what `kubectl get apiservices` shows as unavailable.",
    });
  });
}

function checkNamespace(cluster: Cluster, name: string, isControl: boolean): Promise<Check> {
  return check("cluster", `Namespace ${name}`, async () => {
    const live = await cluster.get(namespaceRef(name)).catch((error: unknown) => unless(403)(error) ?? null);
    if (live === null) return skipped("The account may not see whether it exists.");
    const purpose = isControl ? "Offshoot keeps its records there." : "Environments share it.";
    if (live && !live.metadata.deletionTimestamp) return purpose;
    if (!live && isControl && (await canI(cluster, "create", "namespaces")))
      return `${purpose} It is made on first use.`;
    return failed({
      code: "no-such-namespace",
      message: `The namespace ${name} ${live ? "is being deleted" : "does not exist"}.`,
      fix: `Create it with \`kubectl create namespace ${name}\`${live ? " once it is gone" : ""}.`,
    });
  });
}

function checkCopies(cluster: Cluster, control: string, project: Project): Promise<Check> {
  return check("cluster", `Copies of ${project.name}`, async () => {
    const faults = await Promise.all(
      project.copy.map(async ({ kind, from: namespace = control, name }) => {
        if (await cluster.get({ apiVersion: "v1", kind, namespace, name })) return [];
        const message = `There is no ${kind} ${name} in the namespace ${namespace} to copy.`;
        return [{ code: "missing-copy", message, fix: "Create it there, or take it out of the project's `copy`." }];
      }),
    );
    const names = enumerate(project.copy.map(({ kind, name }) => `${kind}/${name}`));
    return faults.flat().length > 0 ? failed(...faults.flat()) : `${names} can be read.`;
  });
}

/** For a cluster that answers. */
export function checkCluster(cluster: Cluster, control: string, projects: Project[]): Promise<Check>[] {
  const namespaces = new Set([control, ...projects.flatMap(({ namespace }) => namespace ?? [])]);
  return [
    checkApis(cluster),
    ...[...namespaces].map((name) => checkNamespace(cluster, name, name === control)),
    ...projects.filter(({ copy }) => copy.length > 0).map((project) => checkCopies(cluster, control, project)),
  ];
}
