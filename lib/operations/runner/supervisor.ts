import { contextFor, type Context, type Installation, type Supervisor } from "@/lib/operations/context";
import type { Operation } from "@/lib/model/operation";
import type { Progress } from "@/lib/model/service";
import { OperationAdmission } from "./admission";
import type { Started } from "./started";

/**
 * A follower holds its deploy's whole plan, 100 kB at the least, and a cluster can fall thousands of rollouts behind.
 * Past this many, the environment controller closes a deploy that no caller waits for, as it does after a restart.
 */
const MOST_FOLLOWED = 100;

/** Gives a server's operations their turns, and follows each to its end, whether or not its caller stays. */
export class ServerSupervisor implements Supervisor {
  private readonly writing = new Set<Promise<unknown>>();
  private readonly queue = new OperationAdmission();
  private followed = 0;

  constructor(
    private readonly base: Pick<Installation, "cluster" | "store">,
    private readonly lifetime: AbortSignal,
    private readonly onLost: (operation: Operation, error: unknown) => void,
  ) {}

  admit(caller: Context, start: (context: Context) => Promise<Started>): Promise<Started> {
    const signal = this.lifetime;
    let leave = (): void => undefined;
    const report = (progress: Progress): void => {
      // One that waits for its environment is no load.
      if (progress.type === "queued") leave();
      caller.report(progress);
    };
    const beginning = this.queue
      .enter(caller.actor.name, () => caller.report({ type: "queued" }))
      .then((turn) => {
        leave = turn;
        caller.signal.throwIfAborted();
        // The caller's requests may end with a Lease of its own, such as a branch's. The operation's end with the server.
        const { cluster, store } = this.base;
        return start(contextFor({ ...caller, cluster, store }, caller.actor, signal, report));
      });
    const written = beginning
      .then((started) => {
        this.follow(started);
        void started.waiting?.then(leave);
        return started.until("applied");
      })
      // A refusal goes to the caller.
      .catch(() => undefined)
      .finally(() => {
        leave();
        this.writing.delete(written);
      });
    this.writing.add(written);
    return beginning;
  }

  /** Refuses what has yet to start, and resolves once no operation is in the middle of its writes. */
  async drain(): Promise<void> {
    this.queue.close();
    while (this.writing.size > 0) await Promise.all(this.writing);
  }

  private follow(started: Started): void {
    const { operation } = started;
    if (this.followed >= MOST_FOLLOWED && (operation.type === "deploy" || operation.type === "redeploy")) return;
    this.followed++;
    void started
      .until("ready")
      .catch((error: unknown) => this.lifetime.aborted || this.onLost(operation, error))
      .finally(() => this.followed--);
  }
}
