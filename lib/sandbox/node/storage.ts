import { unless } from "@/lib/kube/errors";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt, valueAt } from "@/lib/kube/path";
import { Controller, type NodeContext } from "./controller";

const PROVISIONER = "sandbox.offshoot.dev/simulated";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";

function volumeFor(claim: KubeObject): KubeObject {
  const name = `pvc-${claim.metadata.uid}`;
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      capacity: { storage: valueAt(claim, ["spec", "resources", "requests", "storage"]) },
      accessModes: valueAt(claim, ["spec", "accessModes"]),
      volumeMode: valueAt(claim, ["spec", "volumeMode"]),
      storageClassName: valueAt(claim, ["spec", "storageClassName"]),
      persistentVolumeReclaimPolicy: "Delete",
      claimRef: { ...refOf(claim), uid: claim.metadata.uid },
      // Nothing is ever written there.
      hostPath: { path: `/simulated/${name}` },
    },
  };
}

/** The default StorageClass and its provisioner. The real controller manager does the binding. */
export async function provisionClaims(context: NodeContext): Promise<void> {
  const { cluster } = context;
  await cluster
    .create({
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
      provisioner: PROVISIONER,
    })
    .catch(unless(409));

  const claims = new Controller(context, async (claim) => {
    const { annotations, deletionTimestamp } = claim.metadata;
    const ours = annotations?.["volume.kubernetes.io/storage-provisioner"] === PROVISIONER;
    if (!ours || deletionTimestamp || textAt(claim, ["spec", "volumeName"])) return undefined;
    await cluster.create(volumeFor(claim)).catch(unless(409));
  });
  const volumes = new Controller(context, async (volume) => {
    const { annotations, deletionTimestamp, uid = "" } = volume.metadata;
    const ours = annotations?.[PROVISIONED_BY] === PROVISIONER;
    const disposable = textAt(volume, ["spec", "persistentVolumeReclaimPolicy"]) === "Delete";
    if (!ours || !disposable || deletionTimestamp || textAt(volume, ["status", "phase"]) !== "Released")
      return undefined;
    await cluster.delete(refOf(volume), { uid });
  });
  await claims.start({ apiVersion: "v1", kind: "PersistentVolumeClaim" });
  await volumes.start({ apiVersion: "v1", kind: "PersistentVolume" });
}
