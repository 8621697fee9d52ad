import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { Environment, EnvironmentList, ListQuery } from "@/lib/model/environment";
import { timestamp, type Clock } from "@/lib/model/service";
import type { ClusterState, Connection, StreamEvent } from "@/lib/model/stream";
import type { LastKnown } from "@/lib/store/clusters";
import type { LiveIndex } from "./live-index";
import { Rows } from "./rows";
import { Streams } from "./streams";

interface Member {
  index: LiveIndex;
  /** The index's rows. Until it has loaded, those that were stored. Absent while there are neither. */
  rows?: Map<string, Environment>;
  isCurrent: boolean;
  lastSeenAt?: string;
}

/** The one list over all of a server's clusters, and its stream. It reads only memory. */
export class FleetList {
  private readonly members = new Map<string, Member>();
  private readonly listeners = new Set<(name: string) => void>();
  private readonly streams: Streams;
  private rows = new Rows();

  constructor(private readonly clock: Clock) {
    this.streams = new Streams(clock);
  }

  /** Lists a cluster until `signal` aborts. */
  add(cluster: string, index: LiveIndex, signal: AbortSignal): void {
    const member: Member = { index, isCurrent: false };
    this.members.set(cluster, member);
    index.observe({
      row: (row) => {
        if (row.status === "deleted") member.rows?.delete(row.name);
        else member.rows?.set(row.name, row);
        this.show(row.name);
      },
      connection: () => this.connectionChanged(member),
    });
    signal.addEventListener("abort", () => {
      this.members.delete(cluster);
      if (cluster === DEFAULT_CLUSTER) this.streams.close();
      else this.rebuild();
    });
    this.rebuild();
  }

  /** Shows what was stored of a cluster that has yet to be read. */
  remember(cluster: string, { rows, seenAt }: LastKnown): void {
    const member = this.members.get(cluster);
    if (!member || member.rows) return;
    member.lastSeenAt = seenAt;
    this.replace(member, rows);
  }

  /** By name. Absent if nothing was ever known of the cluster. */
  rowsOf(cluster: string): ReadonlyMap<string, Environment> | undefined {
    return this.members.get(cluster)?.rows;
  }

  /** A row as it is listed, with its marks. */
  row(name: string, cluster: string | undefined): Environment | undefined {
    return this.rows.get(name, cluster);
  }

  /** Absent while there is only one. */
  clusters(): ClusterState[] | undefined {
    if (this.members.size < 2) return undefined;
    return [...this.members].map(([name, { index, isCurrent, lastSeenAt }]) =>
      isCurrent ? { name, connected: true } : { name, ...index.connection, connected: false, lastSeenAt },
    );
  }

  list(query: ListQuery, sees?: (row: Environment) => boolean): EnvironmentList {
    for (const { index } of this.members.values()) index.recompute();
    return this.rows.list(query, sees);
  }

  subscribe(signal: AbortSignal): AsyncGenerator<StreamEvent> {
    for (const { index } of this.members.values()) index.recompute();
    return this.streams.open(undefined, this.snapshot(), signal, () => undefined);
  }

  /** Calls back with the name of each row that changes, until the returned function is called. */
  onChange(listener: (name: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private connections(): { connection: Connection; clusters?: ClusterState[] } {
    const connection = this.members.get(DEFAULT_CLUSTER)?.index.connection ?? { connected: false };
    const clusters = this.clusters();
    return { connection, ...(clusters && { clusters }) };
  }

  private snapshot(): StreamEvent {
    return { type: "snapshot", ...this.connections(), items: this.rows.list({}).items };
  }

  private connectionChanged(member: Member): void {
    const { index } = member;
    if (member.isCurrent) member.lastSeenAt = timestamp(this.clock);
    member.isCurrent = index.loaded && !index.error;
    this.streams.publish(undefined, { type: "connection", ...this.connections() });
    if (index.loaded) this.replace(member, index.list({ limit: Infinity }).items);
  }

  private replace(member: Member, rows: Environment[]): void {
    const before = member.rows?.keys() ?? [];
    member.rows = new Map(rows.map((row) => [row.name, row]));
    for (const name of new Set([...before, ...member.rows.keys()])) this.show(name);
  }

  /** Every row's key and marks depend on which clusters there are. */
  private rebuild(): void {
    this.rows = new Rows();
    for (const { rows } of this.members.values()) for (const name of rows?.keys() ?? []) this.put(name);
    this.streams.publish(undefined, this.snapshot());
  }

  private show(name: string): void {
    const changed = this.put(name);
    for (const environment of changed) this.streams.publish(undefined, { type: "row", environment });
    if (changed.length > 0) for (const listener of this.listeners) listener(name);
  }

  /** Brings every cluster's row of a name up to date, and gives those that changed. */
  private put(name: string): Environment[] {
    const several = this.members.size > 1;
    const ambiguous = [...this.members.values()].filter(({ rows }) => rows?.has(name)).length > 1;
    return [...this.members].flatMap(([cluster, { rows, isCurrent }]) => {
      const own = rows?.get(name);
      const listed = this.rows.get(name, several ? cluster : undefined);
      const marks = { cluster, ...(!isCurrent && { lastKnown: true }), ...(ambiguous && { ambiguous }) };
      const gone = listed && { ...listed, status: "deleted" as const, cause: null };
      const row = own ? (several ? { ...own, ...marks } : own) : gone;
      return row && this.rows.put(row) ? row : [];
    });
  }
}
