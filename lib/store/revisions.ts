import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { toOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { Redactor } from "@/lib/stack/redactor";
import type { Memory } from "./memory";
import type { RecordHead } from "./record";
import { decodeRevision, encodeRevision, readChunks, revisionOf, rewritten, type Revision } from "./revision";
import { mayHaveSecrets, secretValuesOf } from "./secret-parameters";

const SECRET = { apiVersion: "v1", kind: "Secret" };

/** A revision that was stored before its plan was known to stand. */
export interface StagedRevision {
  isWhole: boolean;
  discard(): Promise<unknown>;
}

/** How the store reads: from the cluster, or from a plan's snapshot. */
interface StoreReader {
  get(ref: Omit<ObjectRef, "namespace">): Promise<KubeObject | undefined>;
  record(name: string): Promise<RecordHead | undefined>;
}

/** Environments' revisions, each kept in one or more Secrets. */
export class Revisions {
  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly memory: Memory,
    private readonly reader: StoreReader,
  ) {}

  read(head: RecordHead, number: number = head.revision): Promise<Revision | undefined> {
    return decodeRevision(head.name, number, (name) => this.secret(name));
  }

  /** Newest first. By name, because a selector has the API server go through every environment's revisions. */
  async list(head: RecordHead): Promise<Revision[]> {
    const revisions = await Promise.all(Object.keys(head.outcomes).map((number) => this.read(head, Number(number))));
    return revisions.flatMap((revision) => revision ?? []).sort((a, b) => b.revision - a.revision);
  }

  /** Overwrites what a process that was killed before it wrote the record may have left under this number. */
  async write(name: string, revision: Revision): Promise<void> {
    const chunks = await encodeRevision(revision, name, this.namespace);
    const created = await Promise.all(chunks.map((chunk) => this.noted(this.cluster.create(chunk)).catch(unless(409))));
    if (created.every(Boolean)) return;
    const stored = await readChunks(name, revision.revision, (chunk) => this.secret(chunk));
    const again = await encodeRevision(await rewritten(revision, stored), name, this.namespace);
    await Promise.all(again.map((chunk) => this.noted(this.cluster.apply(chunk))));
  }

  /** Overwrites nothing, since the number may be of a record that has moved on. The caller holds the Lease. */
  async stage(name: string, revision: Revision): Promise<StagedRevision> {
    const chunks = await encodeRevision(revision, name, this.namespace);
    const ended = await Promise.allSettled(chunks.map((chunk) => this.noted(this.cluster.create(chunk))));
    const created = ended.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
    return {
      isWhole: created.length === chunks.length,
      discard: () => Promise.all(created.map((chunk) => this.deleteChunk(chunk, this.cluster.briefly()))),
    };
  }

  /** Deletes the revisions before the record's oldest, also those that an earlier try left. The caller holds the Lease. */
  async dropOld(head: RecordHead): Promise<void> {
    const old: KubeObject[] = [];
    const chunksOf = async (number: number): Promise<KubeObject[]> =>
      number > 0 ? (await readChunks(head.name, number, (name) => this.secret(name))).flatMap((one) => one ?? []) : [];
    // Two at a time, since there is usually one, and the other tells that it is the last.
    for (let number = Math.min(head.revision, ...Object.keys(head.outcomes).map(Number)) - 1; ; number -= 2) {
      const [later, earlier] = await Promise.all([chunksOf(number), chunksOf(number - 1)]);
      old.push(...later, ...earlier);
      if (earlier.length === 0) break;
    }
    // Backwards, so that whatever an interruption leaves is found the same way.
    for (const chunk of old.reverse()) await this.deleteChunk(chunk);
  }

  /** Deletes all of an environment's revisions. */
  async deleteAll(head: RecordHead): Promise<void> {
    const chunks = await this.chunksOf(head.name);
    // The name may have been launched again since the caller looked, and then these are the new record's.
    if (chunks.length === 0 || (await this.reader.record(head.name))?.id !== head.id) return;
    await Promise.all(chunks.map((chunk) => this.deleteChunk(chunk)));
  }

  /** Deletes a revision that was stored by a process that died before it wrote the record. The caller holds the Lease. */
  async dropUnrecorded(name: string): Promise<void> {
    const record = await this.reader.record(name);
    const next = record && record.intent !== "deleted" ? record.revision + 1 : 1;
    const chunks = await this.chunksOf(name);
    // Without a tombstone, later ones mean that the record was deleted by hand, and may be about to be restored.
    if (record?.intent !== "deleted" && chunks.some((chunk) => revisionOf(chunk) > next)) return;
    await Promise.all(chunks.filter((chunk) => revisionOf(chunk) >= next).map((chunk) => this.deleteChunk(chunk)));
  }

  /** Knows the secret parameters of every stored revision, since objects of an older one may still be live. */
  async redactor(head: RecordHead): Promise<Redactor> {
    if (!mayHaveSecrets(head)) return new Redactor([]);
    const revisions = await this.list(head).catch((error: unknown) => {
      // With no secret known, a revision that is damaged or may not be read must not hold up a teardown.
      if (head.hasSecretParameters || toOffshootError(error).class === "unavailable") throw error;
      return [];
    });
    return new Redactor(revisions.flatMap(secretValuesOf));
  }

  private secret(name: string): Promise<KubeObject | undefined> {
    return this.reader.get({ ...SECRET, name });
  }

  private async noted(writing: Promise<KubeObject>): Promise<KubeObject> {
    const written = await writing;
    this.memory.note(written.metadata.name, written);
    return written;
  }

  private chunksOf(name: string): Promise<KubeObject[]> {
    const labelSelector = `${labelKeys.holds}=revision,${labelKeys.recordOf}=${name}`;
    return this.cluster.list(SECRET, { namespace: this.namespace, labelSelector });
  }

  private deleteChunk(chunk: KubeObject, cluster: Cluster = this.cluster): Promise<void> {
    const { name, uid = "", resourceVersion } = chunk.metadata;
    this.memory.note(name, undefined);
    return cluster.delete(refOf(chunk), { uid, resourceVersion });
  }
}
