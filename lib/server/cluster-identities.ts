import { ping } from "@/lib/live/heartbeat";
import { OffshootError } from "@/lib/model/error";
import { repeat } from "@/lib/model/work-queue";
import { clusterNameOf } from "@/lib/operations/clusters";
import type { Installation } from "@/lib/operations/context";
import { sameCluster } from "@/lib/service/clusters";
import { missingForRecords } from "@/lib/service/doctor/rights";

const ANSWER_MS = 8000;
const RETRY_MS = 3000;

/** Keeps a server from working on one cluster under two names, whatever their addresses. */
export class ClusterIdentities {
  /** By the UID that `Store.identify` gives. */
  private readonly members = new Map<string, Installation>();
  private readonly answered = new WeakSet<Installation>();

  constructor(private readonly home: Installation) {}

  /** Whether it has given any sign of life. */
  hasAnswered(member: Installation): boolean {
    return this.answered.has(member);
  }

  /** Tries until the cluster answers, gives the rights for records and is no other one, or `signal` aborts. */
  admit(member: Installation, signal: AbortSignal, admitted: () => void, refused: (error: unknown) => void): void {
    const attempt = async (): Promise<number> => {
      try {
        await this.check(member, signal);
        signal.throwIfAborted();
        admitted();
        return Infinity;
      } catch (error) {
        if (!signal.aborted) refused(error);
        return RETRY_MS;
      }
    };
    repeat(attempt, { signal });
    signal.addEventListener("abort", () => this.forget(member));
  }

  private async check(member: Installation, signal: AbortSignal): Promise<void> {
    const cluster = member.cluster.until(signal);
    const silence = await ping(cluster, ANSWER_MS);
    if (silence) throw silence;
    this.answered.add(member);
    const lacking = await missingForRecords(cluster, member.store.namespace);
    if (lacking) throw new OffshootError({ class: "forbidden", ...lacking });
    if (![...this.members.values()].includes(this.home)) await this.register(this.home, signal);
    await this.register(member, signal);
  }

  /** The name is left in the cluster for a command line that works straight on it. */
  private async register(member: Installation, signal: AbortSignal): Promise<void> {
    const name = clusterNameOf(member);
    const store = member.store.until(signal);
    const uid = await store.identify(name);
    signal.throwIfAborted();
    const other = this.members.get(uid);
    if (other && other !== member) throw sameCluster(name, clusterNameOf(other));
    this.members.set(uid, member);
    await store.clusterName.update("", () => ({ name }));
  }

  private forget(member: Installation): void {
    for (const [uid, each] of this.members) if (each === member) this.members.delete(uid);
  }
}
