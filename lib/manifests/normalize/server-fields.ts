import { podTemplatePath } from "@/lib/kube/kinds";
import { LAST_APPLIED, annotationKeys, labelKeys, RESTARTED_AT } from "@/lib/kube/labels";
import { groupKind, isMap, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt, valueAt, type Path } from "@/lib/kube/path";

const within = (parent: Path, ...keys: string[]): Path[] => keys.map((key) => [...parent, key]);

function keysLike(object: KubeObject, map: Path, pattern: RegExp): Path[] {
  return within(map, ...Object.keys(mapAt(object, map) ?? {}).filter((key) => pattern.test(key)));
}

/** Last first, so that removing one does not move the next. */
function itemsLike(object: KubeObject, list: Path, pattern: RegExp): Path[] {
  const items = valueAt(object, list);
  const names = Array.isArray(items) ? items.map((item) => (isMap(item) ? item.name : item)) : [];
  return names
    .flatMap((name, index) => (typeof name === "string" && pattern.test(name) ? [[...list, index]] : []))
    .reverse();
}

const labels = ["metadata", "labels"];
const annotations = ["metadata", "annotations"];

/** Fields that only the cluster or Offshoot sets, and so are always removed from a manifest. */
export function neverWritten(object: KubeObject): Path[] {
  const template = podTemplatePath(object) ?? [];
  const claims = groupKind(object) === "StatefulSet.apps" ? itemsAt(object, ["spec", "volumeClaimTemplates"]) : [];
  return [
    ["status"],
    ...within(["metadata"], "uid", "resourceVersion", "generation", "selfLink", "managedFields"),
    ...within(["metadata"], "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
    ...within(
      annotations,
      LAST_APPLIED,
      "deployment.kubernetes.io/revision",
      "deprecated.daemonset.template.generation",
    ),
    ...claims.map((_, index) => ["spec", "volumeClaimTemplates", index, "status"]),
    ...within(labels, labelKeys.environment, labelKeys.id, labelKeys.control),
    ...within([...template, ...labels], labelKeys.environment),
    ...within([...template, ...annotations], annotationKeys.configStamp, annotationKeys.commitStamp),
  ];
}

const tokenVolume = /^(kube-api-access|default-token)-[a-z0-9]{5}$/;
const jobLabel = /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/;

/** Values that the cluster allocated to an exported object, and would refuse or wrongly share on a copy. */
const allocated: Record<string, (object: KubeObject) => Path[]> = {
  Service: (object) => [
    ...(textAt(object, ["spec", "clusterIP"]) === "None" ? [] : within(["spec"], "clusterIP", "clusterIPs")),
    ["spec", "healthCheckNodePort"],
    // The copy may go to a cluster with other address families.
    ...(textAt(object, ["spec", "ipFamilyPolicy"]) === "SingleStack" ? [["spec", "ipFamilies"]] : []),
  ],
  PersistentVolumeClaim: () => [["spec", "volumeName"]],
  PersistentVolume: () => within(["spec", "claimRef"], "uid", "resourceVersion"),
  "Job.batch": (object) =>
    valueAt(object, ["spec", "manualSelector"]) === true
      ? []
      : [
          ["spec", "selector"],
          ...keysLike(object, labels, jobLabel),
          ...keysLike(object, ["spec", "template", ...labels], jobLabel),
        ],
  Pod: (object) => [
    ...within(["spec"], "nodeName", "priority", "preemptionPolicy", "overhead", "ephemeralContainers"),
    ...itemsLike(object, ["spec", "volumes"], tokenVolume),
    ...["initContainers", "containers"].flatMap((list) =>
      itemsAt(object, ["spec", list]).flatMap((_, index) =>
        itemsLike(object, ["spec", list, index, "volumeMounts"], tokenVolume),
      ),
    ),
  ],
  ServiceAccount: (object) => itemsLike(object, ["secrets"], /-(token|dockercfg)-[a-z0-9]{5}$/),
  Secret: (object) =>
    object.type === "kubernetes.io/service-account-token"
      ? [["data"], [...annotations, "kubernetes.io/service-account.uid"]]
      : [],
  Namespace: () => [["spec", "finalizers"]],
  "ClusterRole.rbac.authorization.k8s.io": (object) => (object.aggregationRule ? [["rules"]] : []),
};

/** Controllers' notes, and the claims of tools that would otherwise take the copy for theirs and prune it. */
const notes = new RegExp(
  [
    "^pv\\.kubernetes\\.io/",
    "^volume\\.(beta\\.)?kubernetes\\.io/(storage-provisioner|selected-node|storage-resizer)$",
    "^deployment\\.kubernetes\\.io/",
    "^batch\\.kubernetes\\.io/(job-tracking|cronjob-scheduled-timestamp)$",
    "^autoscaling\\.alpha\\.kubernetes\\.io/(conditions|current-metrics)$",
    "^endpoints\\.kubernetes\\.io/",
    "^cni\\.projectcalico\\.org/(podIPs?|containerID)$",
    "^cloud\\.google\\.com/neg-status$",
    "^ingress\\.kubernetes\\.io/(backends|(https-)?forwarding-rule|(https-)?target-proxy|url-map)$",
    "^field\\.cattle\\.io/publicEndpoints$",
    "^meta\\.helm\\.sh/",
    "^argocd\\.argoproj\\.io/(tracking-id|instance)$",
    "^(kustomize|helm)\\.toolkit\\.fluxcd\\.io/name(space)?$",
    "^applyset\\.kubernetes\\.io/",
  ].join("|"),
);

const addedFinalizers =
  /^(kubernetes\.io\/pvc?-protection|(service|batch)\.kubernetes\.io\/.*|foregroundDeletion|orphan)$/;

/** Fields that are removed only from an object exported from a cluster. In one written by hand they are meant. */
export function ofTheOriginal(object: KubeObject): Path[] {
  const kind = groupKind(object);
  return [
    ...within(["metadata"], "ownerReferences", "generateName"),
    ...keysLike(object, annotations, notes),
    ...keysLike(object, labels, notes),
    ...itemsLike(object, ["metadata", "finalizers"], addedFinalizers),
    [...(podTemplatePath(object) ?? []), ...annotations, RESTARTED_AT],
    ...((Object.hasOwn(allocated, kind) ? allocated[kind]?.(object) : undefined) ?? []),
  ];
}
