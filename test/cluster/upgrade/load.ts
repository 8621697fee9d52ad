import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import { connect } from "@/lib/kube/cluster";
import { refOf } from "@/lib/kube/object";

/** Without what an API server gives out itself. */
function creatable({ status, metadata, ...object }: any) {
  const { uid, resourceVersion, creationTimestamp, generation, managedFields, ...kept } = metadata;
  if (object.kind !== "Job") return { ...object, metadata: kept };
  return { ...object, metadata: kept, spec: { ...object.spec, manualSelector: true } };
}

/**
 * Puts saved objects into the cluster as they were, with their field managers. Only the UIDs cannot be chosen, so the
 * records are given the new ones. Returns that same replacement. What was being deleted has gone in the meantime.
 */
export async function loadObjects(objects: any[]) {
  const cluster = connect();
  const uids = new Map<string, string>();
  const withNewUids = (text: string) => text.replace(/[0-9a-f]{8}-[0-9a-f-]{27}/g, (uid) => uids.get(uid) ?? uid);

  async function load(object: any) {
    const loaded = JSON.parse(withNewUids(JSON.stringify(creatable(object))));
    if (loaded.binaryData?.["record.json.br"]) {
      const record = brotliDecompressSync(Buffer.from(loaded.binaryData["record.json.br"], "base64")).toString();
      loaded.binaryData["record.json.br"] = brotliCompressSync(withNewUids(record)).toString("base64");
    }
    const { metadata } = await cluster.create(loaded);
    uids.set(object.metadata.uid, metadata.uid!);
    await cluster.patch(refOf(object), "merge", { metadata: { managedFields: object.metadata.managedFields } });
  }

  const stageOf = ({ kind, metadata }: any) =>
    kind === "Namespace" ? 0 : metadata.labels?.["offshoot.dev/holds"] ? 2 : 1;
  const standing = objects.filter(({ metadata }) => !metadata.deletionTimestamp);
  for (const stage of [0, 1, 2]) await Promise.all(standing.filter((object) => stageOf(object) === stage).map(load));
  return withNewUids;
}
