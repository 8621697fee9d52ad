import { LRUCache } from "lru-cache";
import type { Context } from "@/lib/operations/context";
import { sendNudge } from "@/lib/live/send-nudge";
import type { View } from "@/lib/live/live-index";
import { isRollingOut } from "@/lib/live/status";

const MOST_REMEMBERED = 1000;
const RETRY_MS = 5000;

/** The writes that an assessment calls for: nudges, and the ends of Jobs. Any process may repeat them safely. */
export class Remediation {
  /** Each follower has one, and `max` would reserve all its room at once. */
  private readonly begun = new LRUCache<string, Promise<void>>({ maxSize: MOST_REMEMBERED, sizeCalculation: () => 1 });

  constructor(
    private readonly context: Pick<Context, "cluster" | "store">,
    private readonly onError: (error: unknown) => void = () => undefined,
  ) {}

  /** Never rejects: a nudge only saves time, and a Job's end is seen again with the next assessment. */
  async apply({ head, assessment }: View): Promise<void> {
    if (!assessment || !isRollingOut(head)) return;
    const { cluster, store } = this.context;
    const nudges = assessment.nudges.map((nudge) => this.once(nudge.key, () => sendNudge(cluster, nudge)));
    const ends = new Map(assessment.finishedJobs.map(({ uid, finished }) => [uid, finished]));
    const unstored = head.rollout.tracked.filter(({ uid, finished }) => !finished && ends.has(uid));
    if (unstored.length > 0) {
      await this.once([head.rollout.startedAt, ...unstored.map(({ uid }) => uid)].join(), () =>
        store.update(head.name, (record) => {
          if (!record.rollout.tracked.some(({ uid, finished }) => !finished && ends.has(uid))) return undefined;
          const tracked = record.rollout.tracked.map((job) => ({
            ...job,
            finished: job.finished ?? ends.get(job.uid),
          }));
          return { ...record, rollout: { ...record.rollout, tracked } };
        }),
      );
    }
    await Promise.all(nudges);
  }

  private once(key: string, write: () => Promise<unknown>): Promise<void> {
    const writing =
      this.begun.get(key) ??
      write().then(
        () => undefined,
        (error: unknown) => {
          this.onError(error);
          setTimeout(() => this.begun.delete(key), RETRY_MS).unref();
        },
      );
    this.begun.set(key, writing);
    return writing;
  }
}
