import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "@/lib/operations/context";
import { refuseIfStale } from "@/lib/operations/deploy/consent";
import { DEFAULT_TIMEOUT } from "@/lib/operations/project-rules";
import type { Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { overtaken } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { teardownEnd } from "@/lib/operations/teardown/teardown";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { parseDuration } from "@/lib/model/duration";
import { invalid, OffshootError } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import type { TeardownRequest } from "@/lib/model/request";
import { count } from "@/lib/model/text";
import type { Lister } from "@/lib/stack/listing";
import { explainDeletion } from "@/lib/stack/holders";
import type { UnmanagedTeardown } from "@/lib/store/unmanaged-teardown";
import { deadlineAfter, type Deadline } from "./deadline";
import { announce, saveTeardown, stillThere } from "./outcome";
import { planUnmanagedTeardown } from "./plan";
import { remainsOf, removeAll } from "./removal";
import { targetOf } from "./target";

/** With no more objects than this, the stored teardown fits into a ConfigMap. */
const MOST_STORED = 2000;

/** Gives what keeps the objects from going when the time is up, and nothing once they are gone. */
async function awaitGone(
  context: Context,
  journal: Journal,
  deletions: KubeObject[],
  isOver: Deadline,
): Promise<Problem[]> {
  let remains = deletions;
  let said: string | undefined;
  for (let pause = 100; ; pause = Math.min(pause * 1.5, 2000)) {
    remains = await remainsOf(context.cluster, remains);
    if (remains.length === 0) return [];
    const { problems, progress } = await explainDeletion(context.cluster, remains, context.clock.now());
    if (isOver(problems)) return stillThere(context, remains);
    const holder = problems[0]?.message ?? progress;
    if (holder && holder !== said) journal.note("follow", "running", (said = holder));
    await sleep(pause, undefined, { signal: context.signal });
  }
}

/** Stores a new teardown in the place of an earlier one, which it closes. */
async function storeTeardown(locked: Context, teardown: UnmanagedTeardown): Promise<void> {
  const { operation, lease } = teardown;
  let earlier: UnmanagedTeardown | undefined;
  await locked.store.unmanagedTeardowns.update(lease, (current) => {
    earlier = current;
    return teardown;
  });
  if (earlier && earlier.operation.outcome !== "failed")
    announce(locked, earlier, overtaken(earlier.operation, operation.startedAt));
  announce(locked, teardown, operation);
}

/** Tears down an unmanaged environment or a leftover. */
export async function beginUnmanagedTeardown(
  caller: Context,
  name: string,
  request: TeardownRequest = {},
  { lister, heldMs }: { lister?: Lister; heldMs?: number } = {},
): Promise<Started> {
  if (request.preconditions) {
    const message = `${name} has no record that preconditions could be compared with.`;
    throw invalid("bad-request", message, "Give the `digest` of its teardown plan instead.");
  }
  const limitMs = parseDuration(request.timeout ?? DEFAULT_TIMEOUT);
  const target = targetOf(name, caller.projects.discover);
  // A launch of the same name could adopt a leftover's objects, so the two share a Lease.
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 16);
  const lease = target.type === "leftover" ? target.environment : `unmanaged.${hash}`;
  let stored: UnmanagedTeardown | undefined;

  async function planRemoval(context: Context, journal: Journal): Promise<Planned> {
    journal.note("plan", "running", "Planning");
    const { plan, deletions } = await planUnmanagedTeardown(context, name, lister);
    const { blockers, project, branch } = plan;
    if (blockers[0])
      throw new OffshootError({ ...blockers[0], class: "blocked", code: "blocked", problems: blockers, plan });
    refuseIfStale(plan, request.digest);
    const detail = count(plan.changes.filter(({ action }) => action === "delete").length, "object");
    journal.note("plan", "done", `Planned to delete ${detail}`);
    return {
      plan,
      details: { type: "teardown", consents: [], reason: request.reason },
      firstStep: { name: "prune", detail: "Deleting" },
      async intend(locked, operation) {
        const objects = deletions
          .slice(0, MOST_STORED)
          .map((object) => ({ ...refOf(object), uid: object.metadata.uid }));
        const deadline = new Date(locked.clock.now() + limitMs).toISOString();
        await storeTeardown(locked, (stored = { operation, lease, project, branch, detail, deadline, objects }));
        return { revision: 0, url: null };
      },
      async act({ cluster }) {
        const problems = await removeAll(cluster, deletions);
        journal.note("prune", problems.length > 0 ? "failed" : "done", `Asked the cluster to delete ${detail}`);
        return { problems };
      },
      follow: {
        detail: "Waiting until all is gone",
        run: async (unlocked) =>
          teardownEnd(await awaitGone(unlocked, journal, deletions, deadlineAfter(limitMs, heldMs))),
      },
    };
  }
  const save = async (context: Context, operation: Operation): Promise<void> =>
    stored && saveTeardown(context, stored, operation);
  return startOperation(caller, { environment: name, recordless: { lease, save }, plan: planRemoval });
}
