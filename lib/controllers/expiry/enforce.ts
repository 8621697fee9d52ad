import pLimit from "p-limit";
import { contextFor, type Installation } from "@/lib/operations/context";
import type { PassItem } from "@/lib/model/expiry";
import { delay } from "@/lib/model/waiting";
import { act } from "./act";
import { forgetLongGone } from "./forget";
import { AT_ONCE, currentHeads, findTasks } from "./pass";
import { warnOwners } from "./warn";

const INTERVAL_MS = 3000;
const AFTER_FAILURE_MS = 60_000;
const FORGET_EVERY_MS = 36e5;
/** It is no environment's name. */
const WARNINGS = "(warnings)";

interface Watcher {
  passed(braked: number): void;
  failed(what: { error: unknown } | { item: PassItem }): void;
}

/**
 * A server's passes, until `signal` aborts. It keeps nothing that a restart would lose, and any number of servers may
 * run it. A pass does not wait for the work of the one before, so a slow teardown or webhook delays nothing else.
 */
export async function enforceExpiry(installation: Installation, signal: AbortSignal, watcher: Watcher): Promise<void> {
  const context = contextFor(installation, { name: "offshoot" }, signal);
  const inTurn = pLimit(AT_ONCE);
  const busy = new Set<string>();

  async function attend(key: string, work: () => Promise<PassItem[]>): Promise<void> {
    if (busy.has(key)) return;
    busy.add(key);
    // What is skipped for a problem waits for a person, so it is not looked at again at once either.
    const items = await work();
    const item = items.find(({ outcome }) => outcome === "failed");
    if ((item || items.some(({ problems }) => problems.length > 0)) && !signal.aborted) {
      if (item) watcher.failed({ item });
      await delay(AFTER_FAILURE_MS, signal);
    }
    busy.delete(key);
  }

  async function forget(): Promise<void> {
    while (!signal.aborted) {
      await forgetLongGone(context, installation.index?.heads() ?? []).catch((error: unknown) => {
        if (!signal.aborted) watcher.failed({ error });
      });
      await delay(FORGET_EVERY_MS, signal);
    }
  }

  void forget();
  while (!signal.aborted) {
    try {
      // While the cluster is away the index is out of date, and the server has said so already.
      if (!installation.index?.error) {
        const heads = await currentHeads(context);
        const { tasks, brake } = await findTasks(context, heads, false);
        for (const task of tasks) void attend(task.head.name, async () => [await inTurn(act, context, task, false)]);
        void attend(WARNINGS, () => warnOwners(context, heads, false));
        watcher.passed(brake?.items.length ?? 0);
      }
    } catch (error) {
      if (!signal.aborted) watcher.failed({ error });
    }
    await delay(INTERVAL_MS, signal);
  }
}
