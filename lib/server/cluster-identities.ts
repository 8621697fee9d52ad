import { ping } from "@/lib/live/heartbeat";
import { OffshootError } from "@/lib/model/error";
import { repeat } from "@/lib/model/work-queue";
import { clusterNameOf } from "@/lib/operations/clusters";
import type { Installation } from "@/lib/operations/context";
import { clusterUid, sameCluster } from "@/lib/service/clusters";
import { missingForRecords } from "@/lib/service/doctor/rights";

const ANSWER_MS = 8000;
const RETRY_MS = 3000;

/** Keeps a server from working on one cluster under two names, whatever their addresses. */
export class ClusterIdentities {
  /** By the UID that `Store.identify` gives, and by that of `clusterUid`, which comes sooner but needs a right. */
  private readonly members = new Map<string, Installation>();
  private readonly answered = new WeakSet<Installation>();

  private isHomeKnown = false;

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
    // These are asked at once, so that a start learns of a second name without waiting for it.
    const uidOf = (each: Installation): Promise<string | undefined> =>
      clusterUid(each.cluster.until(signal)).catch(() => undefined);
    const [homeUid, uid] = [this.isHomeKnown ? undefined : uidOf(this.home), uidOf(member)];
    const silence = await ping(cluster, ANSWER_MS);
    if (silence) throw silence;
    this.answered.add(member);
    this.claim(await homeUid, this.home, signal);
    // Without that of `default`, a second name for it could take its place.
    if (this.isHomeKnown || (await homeUid)) this.claim(await uid, member, signal);
    const lacking = await missingForRecords(cluster, member.store.namespace);
    if (lacking) throw new OffshootError({ class: "forbidden", ...lacking });
    if (!this.isHomeKnown) await this.register(this.home, signal);
    this.isHomeKnown = true;
    await this.register(member, signal);
  }

  /** The name is left in the cluster for a command line that works straight on it. */
  private async register(member: Installation, signal: AbortSignal): Promise<void> {
    const name = clusterNameOf(member);
    const store = member.store.until(signal);
    this.claim(await store.identify(name), member, signal);
    await store.clusterName.update("", () => ({ name }));
  }

  private claim(uid: string | undefined, member: Installation, signal: AbortSignal): void {
    signal.throwIfAborted();
    if (uid === undefined) return;
    const other = this.members.get(uid);
    if (other && other !== member) throw sameCluster(clusterNameOf(member), clusterNameOf(other));
    this.members.set(uid, member);
  }

  private forget(member: Installation): void {
    for (const [uid, each] of this.members) if (each === member) this.members.delete(uid);
  }
}
