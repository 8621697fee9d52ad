import type { Cluster } from "@/lib/kube/cluster";
import { mapAt } from "@/lib/kube/path";
import { referencesOf, type PodReference } from "@/lib/kube/pod-spec";
import type { Inputs, SimulatedPod } from "./pod";
import { isWithheld, PUSHED_IMAGES } from "./registry";

function containersOf(pod: SimulatedPod): SimulatedPod["spec"]["containers"] {
  return [...(pod.spec.initContainers ?? []), ...pod.spec.containers];
}

export async function readInputs(cluster: Cluster, pod: SimulatedPod): Promise<Inputs> {
  const mounted = new Set(containersOf(pod).flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name)));
  const references = referencesOf(pod).filter(
    ({ kind, name, through, via = "", optional }) =>
      (kind === "Secret" || kind === "ConfigMap") &&
      !optional &&
      // The kubelet leaves alone a volume that no container mounts. Every namespace gets the root certificate.
      (through !== "volume" || (mounted.has(via) && name !== "kube-root-ca.crt")),
  );
  const wanted = new Map<string, { kind: string; name: string }>();
  const registry = containersOf(pod).some(({ image }) => isWithheld(image)) ? [PUSHED_IMAGES] : [];
  for (const { kind, name } of [...references, ...registry]) wanted.set(`${kind}/${name}`, { kind, name });

  const data = new Map<string, Record<string, unknown>>();
  for (const [key, ref] of wanted) {
    const object = await cluster.get({ apiVersion: "v1", namespace: pod.metadata.namespace, ...ref });
    if (object) data.set(key, { ...mapAt(object, ["data"]), ...mapAt(object, ["binaryData"]) });
  }
  return { references, data };
}

function faultOf({ data }: Inputs, reference: PodReference, noKey: (key: string) => string): string | undefined {
  const held = data.get(`${reference.kind}/${reference.name}`);
  if (!held) return `${reference.kind.toLowerCase()} "${reference.name}" not found`;
  const key = reference.keys.find((wanted) => !Object.hasOwn(held, wanted));
  return key === undefined ? undefined : noKey(key);
}

/** The kubelet's message for each volume that cannot be mounted. */
export function volumeFaults(inputs: Inputs): string[] {
  const byVolume = new Map<string | undefined, Set<string>>();
  for (const reference of inputs.references.filter(({ through }) => through === "volume")) {
    const fault = faultOf(inputs, reference, (key) =>
      reference.kind === "Secret"
        ? `references non-existent secret key: ${key}`
        : `configmap references non-existent config key: ${key}`,
    );
    if (fault) byVolume.set(reference.via, (byVolume.get(reference.via) ?? new Set<string>()).add(fault));
  }
  return [...byVolume].map(([volume, faults]) => {
    // A projected volume has several sources.
    const listed = [...faults].join(", ");
    return `MountVolume.SetUp failed for volume "${volume}" : ${faults.size > 1 ? `[${listed}]` : listed}`;
  });
}

/** The kubelet's message for the first variable that cannot be filled. It reads `envFrom` before `env`. */
export function variableFault(inputs: Inputs, pod: SimulatedPod, container: string): string | undefined {
  return (["envFrom", "variable"] as const)
    .flatMap((way) => inputs.references.filter((each) => each.through === way && each.container === container))
    .map((reference) => {
      const source = `${reference.kind} ${pod.metadata.namespace}/${reference.name}`;
      return faultOf(inputs, reference, (key) => `couldn't find key ${key} in ${source}`);
    })
    .find(Boolean);
}
