import type { Cluster } from "@/lib/kube/cluster";
import type { Discovery } from "@/lib/kube/discovery";
import { isCustom } from "@/lib/kube/kinds";
import { groupOf } from "@/lib/kube/object";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import { closest } from "@/lib/manifests/suggest";
import { howToFill, variablesIn } from "@/lib/manifests/variables";
import type { Problem } from "@/lib/model/problem";

/** What has to change besides the apiVersion. */
const workload = " It needs spec.selector.matchLabels there, equal to the pod template's labels.";
const migrations = new Map([
  ["Deployment", workload],
  ["DaemonSet", workload],
  ["StatefulSet", workload],
  ["ReplicaSet", workload],
  ["HorizontalPodAutoscaler", " A metric's target is written as `target: {type, averageUtilization}` there."],
  ["PodDisruptionBudget", " An empty selector means every pod there."],
  ["CustomResourceDefinition", " Each of spec.versions needs its own schema there."],
]);

const retired = new Map([
  [
    "PodSecurityPolicy",
    "Remove it. Pod Security Admission replaces it, through the namespace's pod-security.kubernetes.io labels.",
  ],
  ["PodPreset", "Remove it, and write its variables and volumes into the pods."],
]);

const asking = new WeakMap<Discovery, ReturnType<Discovery["all"]>>();

/** A plan asks for all of its objects at once, and they share one answer. */
function served(discovery: Discovery): ReturnType<Discovery["all"]> {
  const answer = asking.get(discovery) ?? discovery.all().finally(() => asking.delete(discovery));
  asking.set(discovery, answer);
  return answer;
}

/** Why the cluster does not serve an object's type, and what it serves in its place. */
export async function explainUnserved(cluster: Cluster, manifest: Manifest): Promise<Problem> {
  const { apiVersion, kind } = manifest.object;
  const at = (field: string, code: string, message: string, fix: string): Problem =>
    problemAt(manifest, [field], { code, message, fix });
  for (const [field, text] of Object.entries({ apiVersion, kind })) {
    const [name] = variablesIn(text);
    if (name) return at(field, "unfilled-variable", `\${${name}} in ${field} has no value.`, howToFill(name));
  }

  const { resources, unanswered } = await served(cluster.discovery);
  const unserved = `The cluster does not serve ${kind} in ${apiVersion}.`;
  if (unanswered.includes(apiVersion)) {
    return at(
      "apiVersion",
      "api-unavailable",
      `The cluster lists ${apiVersion}, but what serves it does not answer.`,
      "Look at it with `kubectl get apiservices`, and try again.",
    );
  }
  const group = groupOf(apiVersion);
  const custom = isCustom(manifest.object);
  const namesakes = resources.filter((resource) => resource.kind === kind);
  // Knative's Service is not a misspelt core Service, so another group counts only if it is Kubernetes' own or spelt alike.
  const alike = closest(
    group,
    namesakes.map((resource) => groupOf(resource.apiVersion)),
  );
  const successor =
    namesakes.find((resource) => groupOf(resource.apiVersion) === alike) ??
    namesakes.find((resource) => !custom || (group === "certmanager.k8s.io" && isCustom(resource)));
  if (successor) {
    return at(
      "apiVersion",
      "unserved-version",
      `${unserved} It serves it in ${successor.apiVersion}.`,
      `Write apiVersion: ${successor.apiVersion}.${migrations.get(kind) ?? ""}`,
    );
  }
  const replacement = custom ? undefined : retired.get(kind);
  if (replacement) return at("kind", "removed-kind", `Kubernetes has removed ${kind}.`, replacement);

  const related = resources.filter((resource) =>
    custom ? groupOf(resource.apiVersion) === group : !isCustom(resource),
  );
  const spelling = closest(
    kind,
    related.map((resource) => resource.kind),
  );
  const spelt = related.filter((resource) => resource.kind === spelling);
  const meant = spelt.find((resource) => resource.apiVersion === apiVersion) ?? spelt[0];
  if (meant) {
    const version = meant.apiVersion === apiVersion ? "" : ` and apiVersion: ${meant.apiVersion}`;
    return at(
      "kind",
      "unknown-kind",
      `${unserved} Did you mean ${meant.kind}?`,
      `Write kind: ${meant.kind}${version}.`,
    );
  }
  if (!group.includes("."))
    return at("kind", "unknown-kind", unserved, "Check the kind and apiVersion against `kubectl api-resources`.");
  return at(
    "kind",
    "missing-crd",
    `${unserved} No CustomResourceDefinition (CRD) for it is installed.`,
    `Install what provides ${group}, or add its CRD to the manifests and allow that with --allow-kind CustomResourceDefinition.`,
  );
}
