import { randomUUID } from "node:crypto";
import { traitsOf } from "@/lib/kube/kinds";
import { isHookManifest, scheduleHook } from "@/lib/stack/hooks/plan";
import { runChecksum } from "@/lib/stack/plan/jobs";
import type { Decision } from "@/lib/stack/plan/step";
import type { Stack } from "@/lib/stack/stack";

/**
 * A clone's first deploy runs no Job and no hook, since their work is in the data. A Job counts as completed, until it
 * changes. A hook that is only applied, such as a Secret, is still needed.
 */
export function withoutRuns(stack: Stack, decisions: Decision[], key: string, now: number): Decision[] {
  return decisions.map((decision): Decision => {
    const { ref, manifest, action } = decision;
    const { isRun, runsOnce } = traitsOf(ref);
    if (isHookManifest(manifest)) return scheduleHook(stack, decision, isRun ? [] : ["install", "upgrade"]);
    if (!runsOnce || action !== "create") return decision;
    return asCompleted(decision, key, now, "Does not run over the copied data");
  });
}

/** For a Job that does not exist, and whose work is in the data already. */
export function asCompleted({ ref, manifest, body }: Decision, key: string, now: number, note: string): Decision {
  const run = { checksum: runChecksum(key, body), startedAt: new Date(now).toISOString(), cloned: true };
  const entry = { ...ref, uid: randomUUID(), run };
  return { action: "unchanged", ref, manifest, body, notes: [note], entry, finished: "succeeded" };
}
