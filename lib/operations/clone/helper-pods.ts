import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, statusOf, unless } from "@/lib/kube/errors";
import { podTemplatePath } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import { labelOf, refOf, type JsonMap, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { refuse, toOffshootError } from "@/lib/model/error";
import { enumerate, withFullStop } from "@/lib/model/text";
import { isEarlyRefusal } from "@/lib/stack/apply/apply";
import { waitUntil } from "@/lib/stack/apply/wait";
import { inParallel } from "@/lib/stack/concurrency";

const POD = { apiVersion: "v1", kind: "Pod" };
export const HELPER_CONTAINER = "copy";
/** A helper that nobody removes lets go of its volumes after this long. */
const LONGEST_SECONDS = 24 * 3600;
const NOBODY = 65534;
const SMALL = { requests: { cpu: "50m", memory: "64Mi" }, limits: { cpu: "1", memory: "128Mi" } };

interface HelperSpec {
  /** The `id` of the environment that is cloned. */
  sourceId: string;
  image: string;
  claims: KubeObject[];
  /** The helper runs where this one's pods would, and within their share of a quota. */
  workload?: KubeObject;
  readOnly: boolean;
}

export function mountPathOf(index: number): string {
  return `/volumes/${index}`;
}

function picked(from: JsonMap | undefined, keys: string[]): JsonMap {
  return Object.fromEntries(keys.flatMap((key) => (from?.[key] === undefined ? [] : [[key, from[key]]])));
}

/** Only root can keep every owner, and the baseline standard admits it. Under the restricted one it is the workload's user. */
function helperPod({ sourceId, image, claims, workload, readOnly }: HelperSpec, asRoot: boolean): KubeObject {
  const like = workload && mapAt(workload, [...(podTemplatePath(workload) ?? []), "spec"]);
  const [container] = itemsAt(like, ["containers"]);
  const theirs = { ...mapAt(like, ["securityContext"]), ...mapAt(container, ["securityContext"]) };
  const user = asRoot
    ? { runAsUser: 0, runAsGroup: 0 }
    : {
        runAsNonRoot: true,
        runAsUser: NOBODY,
        ...picked(theirs, ["runAsUser", "runAsGroup", "fsGroup", "supplementalGroups"]),
      };
  const amounts = (of: string): JsonMap =>
    picked(mapAt(container, ["resources", of]), ["cpu", "memory", "ephemeral-storage"]);
  const add = readOnly ? ["DAC_OVERRIDE"] : ["DAC_OVERRIDE", "CHOWN", "FOWNER", "FSETID", "MKNOD"];
  const helper = {
    name: HELPER_CONTAINER,
    image,
    command: ["sh", "-c", `trap exit TERM; sleep ${LONGEST_SECONDS} & wait`],
    resources: container ? { requests: amounts("requests"), limits: amounts("limits") } : SMALL,
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"], ...(asRoot && { add }) },
    },
    volumeMounts: claims.map((_, index) => ({ name: `volume-${index}`, mountPath: mountPathOf(index), readOnly })),
  };
  return {
    ...POD,
    metadata: {
      name: "",
      generateName: "offshoot-clone-",
      namespace: claims[0]?.metadata.namespace,
      labels: { [labelKeys.cloneOf]: sourceId, "sidecar.istio.io/inject": "false" },
      annotations: { "linkerd.io/inject": "disabled" },
    },
    spec: {
      ...picked(like, ["nodeSelector", "tolerations", "imagePullSecrets", "priorityClassName"]),
      affinity: picked(mapAt(like, ["affinity"]), ["nodeAffinity"]),
      restartPolicy: "Never",
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { ...user, ...picked(theirs, ["seLinuxOptions"]), seccompProfile: { type: "RuntimeDefault" } },
      containers: [helper],
      volumes: claims.map(({ metadata }, index) => ({
        name: `volume-${index}`,
        persistentVolumeClaim: { claimName: metadata.name, readOnly },
      })),
    },
  };
}

function notStarted({ claims }: HelperSpec, why: string, fix: string): never {
  const message = `The helper pod for ${enumerate(claims.map(labelOf))} in ${claims[0]?.metadata.namespace} did not start. ${withFullStop(why)}`;
  return refuse("conflict", "helper-failed", message, fix);
}

async function create(cluster: Cluster, spec: HelperSpec): Promise<KubeObject> {
  let made: KubeObject | undefined;
  let refusal: unknown;
  // A quota takes a moment to notice that the stopped pods are gone.
  const passes = (error: unknown): boolean =>
    isEarlyRefusal(error) || /exceeded quota/.test(statusOf(error)?.message ?? "");
  await waitUntil(cluster, 20_000, async () => {
    for (const asRoot of [true, false]) {
      made = await cluster.create(helperPod(spec, asRoot)).catch((error: unknown) => {
        if (!hasStatus(error, 400, 403, 422)) throw error;
        refusal = error;
        return undefined;
      });
      if (made || passes(refusal)) return Boolean(made);
    }
    return true;
  });
  return (
    made ?? notStarted(spec, toOffshootError(refusal).message, "Have the namespace's quota and policies admit it.")
  );
}

/** Makes a helper pod, and waits until it runs. Being its first consumer, it binds a claim that waits for one. */
export async function startHelper(
  cluster: Cluster,
  spec: HelperSpec,
  timeoutMs: number,
  say: (detail: string) => void,
): Promise<KubeObject> {
  const pod = await create(cluster, spec);
  let why = "Its volume was not mounted in time";
  const runs = await waitUntil(cluster, timeoutMs, async () => {
    const live = await cluster.get(refOf(pod));
    const phase = textAt(live, ["status", "phase"]);
    const state = mapAt(live, ["status", "containerStatuses", { name: HELPER_CONTAINER }, "state"]);
    const waiting = textAt(state, ["waiting", "reason"]) ?? "";
    why =
      textAt(state, ["waiting", "message"]) ??
      textAt(state, ["terminated", "message"]) ??
      textAt(live, ["status", "message"]) ??
      textAt(live, ["status", "conditions", { type: "PodScheduled" }, "message"]) ??
      why;
    if (!live) notStarted(spec, "Somebody deleted it", "Clone again.");
    if (/BackOff|InvalidImageName|ErrImageNeverPull|ConfigError/.test(waiting) || /Failed|Succeeded/.test(phase ?? ""))
      notStarted(
        spec,
        why,
        `Set clone.image in offshoot.yaml to a BusyBox that the nodes can run. It is ${spec.image}.`,
      );
    const unscheduled = textAt(live, ["status", "conditions", { type: "PodScheduled" }, "message"]);
    say(`Starting a helper pod in ${pod.metadata.namespace}${unscheduled ? `: ${unscheduled}` : ""}`);
    return phase === "Running";
  });
  return runs ? pod : notStarted(spec, why, "Check the claim's storage class and the nodes' room, and clone again.");
}

/** They end at once. A grace period of 0 would remove a pod from the API before its node has let go of the volumes. */
export async function removeHelpers(cluster: Cluster, sourceId: string, namespaces: string[]): Promise<void> {
  const labelSelector = `${labelKeys.cloneOf}=${sourceId}`;
  const pods = await inParallel(namespaces, (namespace) => cluster.list(POD, { namespace, labelSelector }));
  await inParallel(pods.flat(), (pod) =>
    cluster.delete(refOf(pod), { uid: pod.metadata.uid ?? "" }, { gracePeriodSeconds: 1 }).catch(unless(409)),
  );
}
