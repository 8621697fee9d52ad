import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import type { ActivityEntry } from "@/lib/model/activity";
import { toOffshootError } from "@/lib/model/error";
import type { InboxItem } from "@/lib/model/forge";
import type { ObjectRef } from "@/lib/model/plan";
import { Redactor } from "@/lib/stack/redactor";
import { ACCESS, type StoredAccess } from "./access";
import { ActivityLog } from "./activity";
import { entriesBetween } from "./activity-entry";
import { BRAKE, type BrakeState } from "./brake";
import { BRANCH_NOTE, type BranchNote } from "./branch-note";
import { BULK, type StoredBulk } from "./bulk";
import { CLUSTER_NAME, LAST_KNOWN, LAUNCHES, type LastKnown, type Launches } from "./clusters";
import { Documents, SingleDocument } from "./document";
import { INBOX } from "./inbox";
import { acquireLease, isLeaseHeld, LEASE, looksHeld, type Lock } from "./lease";
import { Memory, type Snapshot } from "./memory";
import { ControlNamespace, type Attendance, type Presence } from "./presence";
import { decodeRecord, RECORD, recordName, type EnvironmentRecord, type RecordHead } from "./record";
import { decodeRevision, encodeRevision, readChunks, revisionOf, rewritten, type Revision } from "./revision";
import { mayHaveSecrets, secretValuesOf } from "./secret-parameters";
import { SPENT_CODES, type SpentCodes } from "./spent-codes";
import { UNMANAGED_TEARDOWN, type UnmanagedTeardown } from "./unmanaged-teardown";
import { USAGE, type UsageDay } from "./usage";

const SECRET = { apiVersion: "v1", kind: "Secret" };

/** Where a store stands among several clusters. */
interface StorePlace extends Attendance {
  /** The cluster that keeps what all share, if that is another. */
  home?: Cluster;
  /** What the activity calls this cluster. */
  name?(): string | undefined;
  presence?: Presence;
  memory?: Memory;
  /** Where records and revisions are read from, during a plan. */
  snapshot?: Snapshot;
}

/** A revision that was stored before its plan was known to stand. */
export interface StagedRevision {
  isWhole: boolean;
  discard(): Promise<unknown>;
}

/** All that Offshoot keeps for one cluster, in the control namespace. */
export class Store {
  /** To change a record, use `create` and `update`, which also write the activity. */
  readonly records: Documents<EnvironmentRecord>;
  readonly presence: Presence;
  readonly memory: Memory;
  private readonly control: ControlNamespace;

  constructor(
    private readonly cluster: Cluster,
    readonly namespace: string,
    /** Every operation that starts or ends in a record is added to it here, so no use case can forget to. */
    readonly activity: ActivityLog = new ActivityLog(cluster, namespace),
    private readonly place: StorePlace = {},
  ) {
    this.memory = place.memory ?? new Memory();
    this.records = new Documents(cluster, namespace, RECORD, this.memory);
    this.presence = place.presence ?? {};
    this.control = new ControlNamespace(cluster, namespace, this.presence, place);
  }

  private get home(): Cluster {
    return this.place.home ?? this.cluster;
  }

  get clusterName(): Documents<{ name: string }> {
    return new Documents(this.cluster, this.namespace, CLUSTER_NAME);
  }

  get launches(): SingleDocument<Launches> {
    return new SingleDocument(new Documents(this.home, this.namespace, LAUNCHES), []);
  }

  get lastKnown(): Documents<LastKnown> {
    return new Documents(this.home, this.namespace, LAST_KNOWN);
  }

  get access(): SingleDocument<StoredAccess> {
    return new SingleDocument(new Documents(this.home, this.namespace, ACCESS), { tokens: [], signedOut: [] });
  }

  get brake(): SingleDocument<BrakeState> {
    return new SingleDocument(new Documents(this.cluster, this.namespace, BRAKE), { stops: {} });
  }

  get spentCodes(): SingleDocument<SpentCodes> {
    return new SingleDocument(new Documents(this.home, this.namespace, SPENT_CODES), []);
  }

  get branchNotes(): Documents<BranchNote> {
    return new Documents(this.home, this.namespace, BRANCH_NOTE);
  }

  get inboxes(): Documents<InboxItem[]> {
    return new Documents(this.home, this.namespace, INBOX);
  }

  get unmanagedTeardowns(): Documents<UnmanagedTeardown> {
    return new Documents(this.cluster, this.namespace, UNMANAGED_TEARDOWN);
  }

  get bulks(): Documents<StoredBulk> {
    return new Documents(this.home, this.namespace, BULK);
  }

  get usage(): Documents<UsageDay> {
    return new Documents(this.cluster, this.namespace, USAGE);
  }

  until(signal: AbortSignal, fence?: () => void): Store {
    return this.through((cluster) => cluster.until(signal, fence));
  }

  /** A store for what nobody asked for. */
  unattended(): Store {
    return this.through((cluster) => cluster, { unattended: true });
  }

  /** A store for a preview that must not make the control namespace again. Its digests hold in this process. */
  previewing(): Store {
    return this.through((cluster) => cluster, { previewing: true });
  }

  /** A store that reads records and revisions from a snapshot, or straight from the cluster again. */
  within(snapshot: Snapshot | undefined): Store {
    return this.through((cluster) => cluster, { snapshot });
  }

  checkPresence(): Promise<void> {
    return this.control.check();
  }

  /** A store that ignores the abort signal for a few seconds, for a last write after an abort. */
  briefly(): Store {
    return this.through((cluster) => cluster.briefly());
  }

  /** Adds an entry to the activity. One about an environment says that it is this cluster's. */
  addActivity(entry: ActivityEntry): void {
    const cluster = entry.environment === null ? undefined : this.place.name?.();
    this.activity.add(cluster ? { ...entry, cluster } : entry);
  }

  /** Gives what only this cluster has: the UID of the document with its name, which is made on first use. */
  async identify(name: string): Promise<string> {
    const documents = this.clusterName;
    await this.control.write(() => documents.update("", (stored) => stored ?? { name }));
    return (await documents.metadata("")).uid ?? "";
  }

  async read(name: string): Promise<EnvironmentRecord | undefined> {
    const stored = await this.get({ ...this.records.type, name: recordName(name) });
    return stored && decodeRecord(stored);
  }

  /** The record as it is remembered, if it can be read. The store's snapshot compares it with the cluster's. */
  guess(name: string): EnvironmentRecord | undefined {
    const { stored } = this.memory.recall(recordName(name)) ?? {};
    if (!stored) return undefined;
    this.get(refOf(stored)).catch(() => undefined);
    try {
      return decodeRecord(stored);
    } catch {
      return undefined;
    }
  }

  /** Straight from the cluster, since an index may be a moment behind. A record that cannot be read is left out. */
  async heads(): Promise<RecordHead[]> {
    return (await this.records.list()).map(({ inventory, ...head }) => head);
  }

  /** Writes a new environment's record, over a tombstone if there is one. The caller holds the Lease. */
  async create(record: EnvironmentRecord): Promise<void> {
    await this.writeRecord(record.name, () => record);
  }

  /** Changes a record, if there is one, as `Documents.update` does. `change` gives `undefined` to leave it as it is. */
  update(
    name: string,
    change: (record: EnvironmentRecord) => EnvironmentRecord | undefined,
  ): Promise<EnvironmentRecord | undefined> {
    return this.writeRecord(name, (current) => current && (change(current) ?? current));
  }

  lock(environment: string, actor: string, onWait: (holder: string) => void): Promise<Lock> {
    const target = { namespace: this.namespace, environment, actor };
    return this.control.write(() => acquireLease(this.cluster, target, onWait));
  }

  isLocked(environment: string): Promise<boolean> {
    return isLeaseHeld(this.cluster, this.namespace, environment);
  }

  /** Every Lease, by the name that it was taken under. */
  async leases(): Promise<{ name: string; held: boolean }[]> {
    const leases = await this.cluster.list(LEASE, {
      namespace: this.namespace,
      labelSelector: `${labelKeys.holds}=lease`,
    });
    return leases.flatMap((lease) => {
      const name = lease.metadata.labels?.[labelKeys.recordOf];
      return name ? { name, held: looksHeld(lease) } : [];
    });
  }

  /** The API server's own time, to the second, from the creation time of a dry run. */
  async clusterTime(): Promise<number> {
    const probe = { ...this.records.type, metadata: { namespace: this.namespace, name: "offshoot-clock" } };
    return Date.parse((await this.cluster.create(probe, { dryRun: true })).metadata.creationTimestamp ?? "");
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
  async writeRevision(name: string, revision: Revision): Promise<void> {
    const chunks = await encodeRevision(revision, name, this.namespace);
    const created = await Promise.all(chunks.map((chunk) => this.noted(this.cluster.create(chunk)).catch(unless(409))));
    if (created.every(Boolean)) return;
    const stored = await readChunks(name, revision.revision, (chunk) => this.secret(chunk));
    const again = await encodeRevision(await rewritten(revision, stored), name, this.namespace);
    await Promise.all(again.map((chunk) => this.noted(this.cluster.apply(chunk))));
  }

  /** Overwrites nothing, since the number may be of a record that has moved on. The caller holds the Lease. */
  async stageRevision(name: string, revision: Revision): Promise<StagedRevision> {
    const chunks = await encodeRevision(revision, name, this.namespace);
    const ended = await Promise.allSettled(chunks.map((chunk) => this.noted(this.cluster.create(chunk))));
    const created = ended.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
    return {
      isWhole: created.length === chunks.length,
      discard: () => Promise.all(created.map((chunk) => this.briefly().deleteChunk(chunk))),
    };
  }

  /** Deletes the revisions before the record's oldest, also those that an earlier try left. The caller holds the Lease. */
  async dropOldRevisions(head: RecordHead): Promise<void> {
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
  async deleteRevisions(head: RecordHead): Promise<void> {
    const chunks = await this.chunksOf(head.name);
    // The name may have been launched again since the caller looked, and then these are the new record's.
    if (chunks.length === 0 || (await this.read(head.name))?.id !== head.id) return;
    await Promise.all(chunks.map((chunk) => this.deleteChunk(chunk)));
  }

  /** Deletes a revision that was stored by a process that died before it wrote the record. The caller holds the Lease. */
  async dropUnrecordedRevision(name: string): Promise<void> {
    const record = await this.read(name);
    const next = record && record.intent !== "deleted" ? record.revision + 1 : 1;
    const chunks = await this.chunksOf(name);
    // Without a tombstone, later ones mean that the record was deleted by hand, and may be about to be restored.
    if (record?.intent !== "deleted" && chunks.some((chunk) => revisionOf(chunk) > next)) return;
    await Promise.all(chunks.filter((chunk) => revisionOf(chunk) >= next).map((chunk) => this.deleteChunk(chunk)));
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

  storedKey(): Promise<string | undefined> {
    return this.control.storedKey();
  }

  /** The installation's key for checksums, so that a checksum tells nothing about a Secret. Made on first use. */
  async key(onCreated?: (ref: ObjectRef) => void): Promise<string> {
    // A plan that only guesses its record must not make a lost namespace again.
    await this.place.snapshot?.checked();
    return this.control.key(onCreated);
  }

  private through(client: (cluster: Cluster) => Cluster, changes: StorePlace = {}): Store {
    const { home } = this.place;
    const { presence, memory } = this;
    const place = { ...this.place, home: home && client(home), presence, memory, ...changes };
    return new Store(client(this.cluster), this.namespace, this.activity, place);
  }

  private async writeRecord(
    name: string,
    change: (record: EnvironmentRecord | undefined) => EnvironmentRecord | undefined,
  ): Promise<EnvironmentRecord | undefined> {
    let before: EnvironmentRecord | undefined;
    const after = await this.records.update(name, (current) => change((before = current)));
    if (after) for (const entry of entriesBetween(before, after)) this.addActivity(entry);
    return after;
  }

  private get(object: Omit<ObjectRef, "namespace">): Promise<KubeObject | undefined> {
    const ref = { ...object, namespace: this.namespace };
    return this.place.snapshot?.get(ref) ?? this.memory.read(this.cluster, ref);
  }

  private secret(name: string): Promise<KubeObject | undefined> {
    return this.get({ ...SECRET, name });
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

  private deleteChunk(chunk: KubeObject): Promise<void> {
    const { name, uid = "", resourceVersion } = chunk.metadata;
    this.memory.note(name, undefined);
    return this.cluster.delete(refOf(chunk), { uid, resourceVersion });
  }
}
