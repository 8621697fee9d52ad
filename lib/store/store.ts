import { randomBytes } from "node:crypto";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { toOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { Redactor } from "@/lib/stack/redactor";
import { ActivityLog } from "./activity";
import { entriesBetween } from "./activity-entry";
import { acquireLease, leaseRef, looksHeld, type Lock } from "./lease";
import {
  decodeHead,
  decodeRecord,
  encodeRecord,
  RECORD_SELECTOR,
  recordName,
  type EnvironmentRecord,
  type RecordHead,
} from "./record";
import { decodeRevision, encodeRevision, readChunks, revisionOf, revisionSelector, type Revision } from "./revision";
import { mayHaveSecrets, secretValuesOf } from "./secret-parameters";

const SECRET = { apiVersion: "v1", kind: "Secret" };
const KEYS = "offshoot-keys";

/** Names the last writes of a record, so that one whose answer was lost can be told from one that lost a race. */
const WRITES = "offshoot.dev/writes";
const WRITES_KEPT = 8;

function writesOf(stored: KubeObject): string[] {
  return stored.metadata.annotations?.[WRITES]?.split(" ") ?? [];
}

function signed(stored: KubeObject, write: string): KubeObject {
  const writes = [write, ...writesOf(stored)].slice(0, WRITES_KEPT).join(" ");
  return {
    ...stored,
    metadata: { ...stored.metadata, annotations: { ...stored.metadata.annotations, [WRITES]: writes } },
  };
}

/** All that Offshoot keeps, in the control namespace. */
export class Store {
  /** The record that was last read or written here. A write starts from it, and the cluster says if it is stale. */
  private lastSeen: KubeObject | undefined;

  constructor(
    private readonly cluster: Cluster,
    readonly namespace: string,
    /** Every operation that starts or ends in a record is added to it here, so no use case can forget to. */
    readonly activity: ActivityLog = new ActivityLog(cluster, namespace),
    private readonly beforeOperation?: (record: EnvironmentRecord) => void,
  ) {}

  until(signal: AbortSignal, fence?: () => void): Store {
    return new Store(this.cluster.until(signal, fence), this.namespace, this.activity, this.beforeOperation);
  }

  /** For a last write after an abort. */
  briefly(): Store {
    return new Store(this.cluster.briefly(), this.namespace, this.activity, this.beforeOperation);
  }

  /** `check` sees the very version of a record that a new operation is about to be added to, and may throw. */
  guarded(check: (record: EnvironmentRecord) => void): Store {
    return new Store(this.cluster, this.namespace, this.activity, check);
  }

  async read(name: string): Promise<EnvironmentRecord | undefined> {
    const stored = (this.lastSeen = await this.cluster.get(this.recordRef(name)));
    return stored && decodeRecord(stored);
  }

  /** Straight from the cluster, since an index may be a moment behind. A record that cannot be read is left out. */
  async heads(): Promise<RecordHead[]> {
    const options = { namespace: this.namespace, labelSelector: RECORD_SELECTOR };
    return (await this.cluster.list({ apiVersion: "v1", kind: "ConfigMap" }, options)).flatMap((stored) => {
      try {
        return [decodeHead(stored)];
      } catch {
        return [];
      }
    });
  }

  /** Writes a new environment's record, over a tombstone if there is one. The caller holds the Lease. */
  async create(record: EnvironmentRecord): Promise<void> {
    const write = randomBytes(4).toString("hex");
    const created = await this.cluster.create(signed(encodeRecord(record, this.namespace), write)).catch(unless(409));
    const stored = (this.lastSeen = created ?? (await this.cluster.get(this.recordRef(record.name))));
    if (!stored) return this.create(record);
    if (writesOf(stored).includes(write)) this.recordOperations(undefined, record);
    else await this.update(record.name, () => record);
  }

  /**
   * Reads, changes and writes until nobody got in between. The change takes effect once, even if an answer is lost.
   * `change` gives `undefined` to leave the record as it is.
   */
  async update(
    name: string,
    change: (record: EnvironmentRecord) => EnvironmentRecord | undefined,
  ): Promise<EnvironmentRecord | undefined> {
    let guess = this.lastSeen?.metadata.name === recordName(name) ? this.lastSeen : undefined;
    const write = randomBytes(4).toString("hex");
    let sent: { current: EnvironmentRecord; changed: EnvironmentRecord } | undefined;
    for (let attempt = 1; ; attempt++, guess = undefined) {
      const stored = guess ?? (await this.cluster.get(this.recordRef(name)));
      if (!stored) return undefined;
      if (sent && writesOf(stored).includes(write)) {
        this.lastSeen = stored;
        this.recordOperations(sent.current, sent.changed);
        return sent.changed;
      }
      let current: EnvironmentRecord, changed: EnvironmentRecord | undefined;
      try {
        current = decodeRecord(stored);
        changed = change(current);
        if (changed && changed.operations[0]?.id !== current.operations[0]?.id) this.beforeOperation?.(current);
      } catch (error) {
        if (!guess) throw error;
        continue;
      }
      // Only a write checks the guess, so a refusal or a decision to do nothing needs the real record.
      if (!changed && guess) continue;
      if (!changed) return current;
      sent = { current, changed };
      try {
        this.lastSeen = await this.cluster.update({
          ...signed(stored, write),
          data: encodeRecord(changed, this.namespace).data,
        });
        this.recordOperations(current, changed);
        return changed;
      } catch (error) {
        if (!hasStatus(error, 404, 409) || attempt === 20) throw error;
      }
    }
  }

  lock(environment: string, actor: string, onWait: (holder: string) => void): Promise<Lock> {
    const target = { namespace: this.namespace, environment, actor };
    return this.inNamespace(() => acquireLease(this.cluster, target, onWait));
  }

  async isLocked(environment: string): Promise<boolean> {
    return looksHeld(await this.cluster.get(leaseRef(this.namespace, environment)));
  }

  revision(head: RecordHead, number: number = head.revision): Promise<Revision | undefined> {
    return decodeRevision(head.name, number, (name) => this.secret(name));
  }

  /** Newest first. By name, because a selector has the API server go through every environment's revisions. */
  async revisions(head: RecordHead): Promise<Revision[]> {
    const revisions = await Promise.all(
      Object.keys(head.outcomes).map((number) => this.revision(head, Number(number))),
    );
    return revisions.flatMap((revision) => revision ?? []).sort((a, b) => b.revision - a.revision);
  }

  /** Overwrites what a process that was killed before it wrote the record may have left under this number. */
  async writeRevision(head: RecordHead, revision: Revision): Promise<void> {
    const chunks = await encodeRevision(revision, head, this.namespace);
    await Promise.all(
      chunks.map(async (chunk) => (await this.cluster.create(chunk).catch(unless(409))) ?? this.cluster.apply(chunk)),
    );
  }

  /** Deletes the revisions before the record's oldest, also those that an earlier try left. The caller holds the Lease. */
  async dropOldRevisions(head: RecordHead): Promise<void> {
    const old: KubeObject[] = [];
    for (let number = Math.min(head.revision, ...Object.keys(head.outcomes).map(Number)) - 1; number > 0; number--) {
      const chunks = await readChunks(head.name, number, (name) => this.secret(name));
      if (chunks.length === 0) break;
      old.push(...chunks.flatMap((chunk) => chunk ?? []));
    }
    // Backwards, so that whatever an interruption leaves is found the same way.
    for (const chunk of old.reverse()) await this.deleteChunk(chunk);
  }

  /** Deletes all of an environment's revisions. */
  async deleteRevisions(head: RecordHead): Promise<void> {
    const chunks = await this.cluster.list(SECRET, {
      namespace: this.namespace,
      labelSelector: revisionSelector(head),
    });
    // The name may have been launched again since the caller looked, and then these are the new record's.
    if (chunks.length === 0 || (await this.read(head.name))?.id !== head.id) return;
    await Promise.all(chunks.map((chunk) => this.deleteChunk(chunk)));
  }

  /** Deletes a revision that was stored by a process that died before it wrote the record. The caller holds the Lease. */
  async dropUnrecordedRevision(name: string): Promise<void> {
    const record = await this.read(name);
    const next = record && record.intent !== "deleted" ? record.revision + 1 : 1;
    const chunks = await this.cluster.list(SECRET, {
      namespace: this.namespace,
      labelSelector: revisionSelector({ name }),
    });
    // Later ones mean that the record was deleted by hand, and may be about to be restored.
    if (chunks.some((chunk) => revisionOf(chunk) > next)) return;
    await Promise.all(chunks.filter((chunk) => revisionOf(chunk) === next).map((chunk) => this.deleteChunk(chunk)));
  }

  /** Knows the secret parameters of every stored revision, since objects of an older one may still be live. */
  async redactor(head: RecordHead): Promise<Redactor> {
    if (!mayHaveSecrets(head)) return new Redactor([]);
    const revisions = await this.revisions(head).catch((error: unknown) => {
      // With no secret known, a revision that is damaged or may not be read must not hold up a teardown.
      if (head.hasSecretParameters || toOffshootError(error).class === "unavailable") throw error;
      return [];
    });
    return new Redactor(revisions.flatMap(secretValuesOf));
  }

  async storedKey(): Promise<string | undefined> {
    return textAt(await this.secret(KEYS), ["data", "checksum"]);
  }

  /** The installation's key for checksums, so that a checksum tells nothing about a Secret. Made on first use. */
  async key(onCreated?: (ref: ObjectRef) => void): Promise<string> {
    const metadata = { namespace: this.namespace, name: KEYS };
    const stored = await this.storedKey();
    if (stored) return stored;
    const checksum = randomBytes(32).toString("base64");
    const secret = { ...SECRET, metadata: { ...metadata, labels: { [labelKeys.holds]: "keys" } }, data: { checksum } };
    const made = await this.inNamespace(() => this.cluster.create(secret).catch(unless(409)), onCreated);
    if (!made) return (await this.storedKey()) ?? checksum;
    onCreated?.(refOf(secret));
    return checksum;
  }

  private recordOperations(before: RecordHead | undefined, after: RecordHead): void {
    for (const entry of entriesBetween(before, after)) this.activity.add(entry);
  }

  private recordRef(name: string): ObjectRef {
    return { apiVersion: "v1", kind: "ConfigMap", namespace: this.namespace, name: recordName(name) };
  }

  private secret(name: string): Promise<KubeObject | undefined> {
    return this.cluster.get({ ...SECRET, namespace: this.namespace, name });
  }

  private deleteChunk(chunk: KubeObject): Promise<void> {
    return this.cluster.delete(refOf(chunk), { uid: chunk.metadata.uid ?? "" });
  }

  /** Makes the control namespace only when a write misses it, so an account without that right works if it exists. */
  private async inNamespace<T>(write: () => Promise<T>, onCreated?: (ref: ObjectRef) => void): Promise<T> {
    try {
      return await write();
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } };
    if (await this.cluster.create(namespace).catch(unless(409))) onCreated?.(refOf(namespace));
    return write();
  }
}
