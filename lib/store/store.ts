import { randomBytes } from "node:crypto";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import type { ActivityEntry } from "@/lib/model/activity";
import { toOffshootError } from "@/lib/model/error";
import type { InboxItem } from "@/lib/model/forge";
import type { ObjectRef } from "@/lib/model/plan";
import { Redactor } from "@/lib/stack/redactor";
import { namespaceRef } from "@/lib/stack/stack";
import { ACCESS, type StoredAccess } from "./access";
import { ActivityLog } from "./activity";
import { entriesBetween } from "./activity-entry";
import { BRAKE, type BrakeState } from "./brake";
import { BRANCH_NOTE, type BranchNote } from "./branch-note";
import { BULK, type StoredBulk } from "./bulk";
import { CLUSTER_NAME, LAST_KNOWN, LAUNCHES, type LastKnown, type Launches } from "./clusters";
import { Documents, SingleDocument } from "./document";
import { INBOX } from "./inbox";
import { acquireLease, LEASE, leaseRef, looksHeld, type Lock } from "./lease";
import { controlNamespaceGone, type Presence } from "./presence";
import { RECORD, type EnvironmentRecord, type RecordHead } from "./record";
import { decodeRevision, encodeRevision, readChunks, revisionOf, rewritten, type Revision } from "./revision";
import { mayHaveSecrets, secretValuesOf } from "./secret-parameters";
import { SPENT_CODES, type SpentCodes } from "./spent-codes";
import { UNMANAGED_TEARDOWN, type UnmanagedTeardown } from "./unmanaged-teardown";
import { USAGE, type UsageDay } from "./usage";

const SECRET = { apiVersion: "v1", kind: "Secret" };
const KEYS = "offshoot-keys";

/** Where a store stands among several clusters. */
interface StorePlace {
  /** The cluster that keeps what all share, if that is another. */
  home?: Cluster;
  /** What the activity calls this cluster. */
  name?(): string | undefined;
  presence?: Presence;
  /** Nobody asked for its writes, so they must not hide the loss of the namespace by making it again. */
  unattended?: boolean;
  /** A key that is missing is kept in memory, until something is stored. */
  previewing?: boolean;
}

/** All that Offshoot keeps for one cluster, in the control namespace. */
export class Store {
  /** To change a record, use `create` and `update`, which also write the activity. */
  readonly records: Documents<EnvironmentRecord>;
  readonly presence: Presence;

  constructor(
    private readonly cluster: Cluster,
    readonly namespace: string,
    /** Every operation that starts or ends in a record is added to it here, so no use case can forget to. */
    readonly activity: ActivityLog = new ActivityLog(cluster, namespace),
    private readonly place: StorePlace = {},
  ) {
    this.records = new Documents(cluster, namespace, RECORD);
    this.presence = place.presence ?? {};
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

  /** Brings `presence` up to date. An account that may not get the namespace goes by the key in it. */
  async checkPresence(): Promise<void> {
    const isGone = await this.cluster.get(namespaceRef(this.namespace)).then(
      (live) => !live || live.metadata.deletionTimestamp !== undefined,
      async (error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        return (await this.storedKey()) === undefined;
      },
    );
    if (isGone) this.noteGone();
    if (isGone || this.presence.state !== "gone") return;
    this.noteNew();
    // A restore has brought the key back, and the one in memory must not outlast its rotation.
    await this.storedKey();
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
    await this.inNamespace(() => documents.update("", (stored) => stored ?? { name }));
    return (await documents.metadata("")).uid ?? "";
  }

  read(name: string): Promise<EnvironmentRecord | undefined> {
    return this.records.read(name);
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
    return this.inNamespace(() => acquireLease(this.cluster, target, onWait));
  }

  async isLocked(environment: string): Promise<boolean> {
    return looksHeld(await this.cluster.get(leaseRef(this.namespace, environment)));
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
  async writeRevision(head: RecordHead, revision: Revision): Promise<void> {
    const chunks = await encodeRevision(revision, head, this.namespace);
    const created = await Promise.all(chunks.map((chunk) => this.cluster.create(chunk).catch(unless(409))));
    if (created.every(Boolean)) return;
    const stored = await readChunks(head.name, revision.revision, (name) => this.secret(name));
    const again = await encodeRevision(await rewritten(revision, stored), head, this.namespace);
    await Promise.all(again.map((chunk) => this.cluster.apply(chunk)));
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
    return this.noteKey(await this.secret(KEYS));
  }

  /** The installation's key for checksums, so that a checksum tells nothing about a Secret. Made on first use. */
  async key(onCreated?: (ref: ObjectRef) => void): Promise<string> {
    const metadata = { namespace: this.namespace, name: KEYS, labels: { [labelKeys.holds]: "keys" } };
    const stored = await this.storedKey();
    if (stored) return stored;
    let checksum = randomBytes(32).toString("base64");
    if (this.place.previewing) return (this.presence.lostKey ??= this.presence.key ?? checksum);
    const made = await this.inNamespace(() => {
      checksum = this.presence.lostKey ?? checksum;
      return this.cluster.create({ ...SECRET, metadata, data: { checksum } }).catch(unless(409));
    }, onCreated);
    if (!made) return (await this.storedKey()) ?? checksum;
    onCreated?.(refOf(made));
    // Somebody else may have made the namespace again, as Helm does for a server that runs in it.
    this.noteNew();
    return this.noteKey(made) ?? checksum;
  }

  private noteKey(secret: KubeObject | undefined): string | undefined {
    const key = textAt(secret, ["data", "checksum"]);
    if (key) Object.assign(this.presence, { key, lostKey: undefined });
    return key;
  }

  private noteGone(): void {
    if (this.presence.key) Object.assign(this.presence, { state: "gone", lostKey: this.presence.key });
  }

  private through(client: (cluster: Cluster) => Cluster, changes: StorePlace = {}): Store {
    const { home } = this.place;
    const place = { ...this.place, home: home && client(home), presence: this.presence, ...changes };
    return new Store(client(this.cluster), this.namespace, this.activity, place);
  }

  private noteNew(): void {
    Object.assign(this.presence, { state: "new", since: performance.now() });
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

  private secret(name: string): Promise<KubeObject | undefined> {
    return this.cluster.get({ ...SECRET, namespace: this.namespace, name });
  }

  private chunksOf(name: string): Promise<KubeObject[]> {
    const labelSelector = `${labelKeys.holds}=revision,${labelKeys.recordOf}=${name}`;
    return this.cluster.list(SECRET, { namespace: this.namespace, labelSelector });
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
    this.noteGone();
    if (this.place.unattended && this.presence.key) throw controlNamespaceGone(this.namespace);
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } };
    if (await this.cluster.create(namespace).catch(unless(409))) onCreated?.(refOf(namespace));
    this.noteNew();
    return write();
  }
}
