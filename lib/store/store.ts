import type { Cluster } from "@/lib/kube/cluster";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import type { ActivityEntry } from "@/lib/model/activity";
import type { InboxItem } from "@/lib/model/forge";
import type { ObjectRef } from "@/lib/model/plan";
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
import { Revisions } from "./revisions";
import { SPENT_CODES, type SpentCodes } from "./spent-codes";
import { UNMANAGED_TEARDOWN, type UnmanagedTeardown } from "./unmanaged-teardown";
import { USAGE, type UsageDay } from "./usage";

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

  get revisions(): Revisions {
    const { cluster, namespace, memory } = this;
    return new Revisions(cluster, namespace, memory, {
      get: (ref) => this.get(ref),
      record: (name) => this.read(name),
    });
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
}
