import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { problemAt } from "@/lib/manifests/manifest";
import { toOffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { changesCluster } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { inParallel } from "@/lib/stack/concurrency";
import { managerOf } from "@/lib/stack/plan/managed-by";
import type { StackPlan } from "@/lib/stack/plan/plan-stack";
import type { Decision, Removal } from "@/lib/stack/plan/step";
import { isOurs, type Stack } from "@/lib/stack/stack";
import {
  copiedFrom,
  copyRef,
  hasSameContent,
  isHeldBy,
  copySource,
  coHolders,
  reasonNotToCopy,
  sourceRef,
  type Copy,
} from "./copy";
import type { CopyStep } from "./present";

function blocker(copy: Copy, code: string, reason: string, fix: string): Problem {
  const object = objectLabel(copy);
  const message = `${object} cannot be copied from the namespace ${copy.from}: ${reason}.`;
  return problem({ code, object, message, fix: `${fix} it out of the project's \`copy\` list.` });
}

function decideExisting(stack: Stack, step: CopyStep, source: KubeObject, live: KubeObject): CopyStep | Problem {
  const { copy } = step;
  const others = coHolders(live, stack);
  const isSame = copiedFrom(live) === copySource(copy);
  const matches = hasSameContent(live, source);
  if (isSame || ((isHeldBy(live, stack) || isOurs(stack, live)) && others.length === 0)) {
    const note = others.length > 0 ? `${step.note}. Is shared with ${enumerate(others)}` : step.note;
    return { ...step, live, note, action: matches && isSame ? "unchanged" : "update" };
  }
  if (others.length > 0) {
    const reason = `${enumerate(others)} in the same namespace copied it from ${copiedFrom(live)}`;
    return blocker(copy, "copy-conflict", reason, "Use the same source in both projects, or take");
  }
  if (matches) {
    const note = "Is somebody else's and already matches, so it does not follow its source";
    return { ...step, action: "unchanged", holds: false, note };
  }
  const reason = `${stack.namespace} has a different one of that name, managed by ${managerOf(live).name}`;
  return blocker(copy, "copy-conflict", reason, "Delete that one, or take");
}

async function decideCopy(cluster: Cluster, stack: Stack, copy: Copy): Promise<CopyStep | Problem> {
  const reading = cluster.get(copyRef(copy, stack));
  reading.catch(() => undefined);
  const source = await cluster.get(sourceRef(copy));
  const reason = reasonNotToCopy(copy, stack, source);
  if (reason) return blocker(copy, "copy-not-allowed", reason, "Take");
  if (!source) return blocker(copy, "missing-copy-source", "it does not exist there", "Create it there, or take");
  if (copy.from === stack.namespace)
    return { copy, source, action: "unchanged", note: "Is in this namespace already, so it needs no copy" };
  const note = `Is a copy of ${copySource(copy)}, and follows it`;
  const step: CopyStep = { copy, source, note, action: "create", holds: true };
  const live = await reading;
  return live && !live.metadata.deletionTimestamp ? decideExisting(stack, step, source, live) : step;
}

function forbidden(copy: Copy, error: unknown): Problem {
  if (!hasStatus(error, 403)) throw error;
  const { code, message, fix } = toOffshootError(error);
  return problem({ code, object: objectLabel(copy), message: `${copySource(copy)} cannot be copied. ${message}`, fix });
}

/** What becomes of each copy that an environment wants, or why it cannot have it. */
export function decideCopies(cluster: Cluster, stack: Stack, wanted: Copy[]): Promise<(CopyStep | Problem)[]> {
  return inParallel(wanted, (copy) =>
    decideCopy(cluster, stack, copy).catch((error: unknown) => forbidden(copy, error)),
  );
}

/** What becomes of copies that an environment no longer needs. */
export async function planRelease(cluster: Cluster, stack: Stack, copies: Copy[]): Promise<CopyStep[]> {
  const steps = await inParallel(copies, async (copy): Promise<CopyStep[]> => {
    const live = await cluster.get(copyRef(copy, stack)).catch(unless(403));
    if (!live || !isHeldBy(live, stack)) return [];
    const others = coHolders(live, stack);
    return others.length > 0
      ? [{ copy, action: "keep", note: `Stays for ${enumerate(others)}` }]
      : [{ copy, action: "delete", note: `Is a copy. Its source, ${copySource(copy)}, stays` }];
  });
  return steps.flat();
}

/** A manifest and a copy of one name would overwrite each other. */
function clash(stack: Stack, decision: Decision, wanted: ReadonlySet<string>): Problem[] {
  const others = changesCluster(decision) ? coHolders(decision.live, stack) : [];
  const label = objectLabel(decision.ref);
  const isWanted = wanted.has(keyOf(decision.ref));
  if (!isWanted && others.length === 0) return [];
  return [
    problemAt(decision.manifest, ["metadata", "name"], {
      code: "copy-conflict",
      message: isWanted
        ? `${label} is both in the manifests and in the project's \`copy\` list.`
        : `${label} is a copy that is needed by ${enumerate(others)}.`,
      fix: "Take it out of the manifests, or give it another name there.",
    }),
  ];
}

export interface CopyPlan {
  steps: CopyStep[];
  /** The copies that the environment uses after the deploy. */
  held: Copy[];
  /** The copies that it stops using. */
  released: Copy[];
}

/** Plans the `wanted` copies beside a stack's own plan. `before` are those that the environment has now. */
export async function planCopies(
  cluster: Cluster,
  stack: Stack,
  planned: StackPlan,
  { wanted, outcomes, before }: { wanted: Copy[]; outcomes: (CopyStep | Problem)[]; before: Copy[] },
): Promise<StackPlan & { copies: CopyPlan }> {
  const key = (copy: Copy): string => keyOf(copyRef(copy, stack));
  const steps = outcomes.filter((outcome) => "copy" in outcome);
  const held = steps.filter(({ holds }) => holds).map(({ copy }) => copy);
  const wantedKeys = new Set(wanted.map(key));
  const released = before.filter((copy) => !wantedKeys.has(key(copy)));
  const written = new Set(planned.decisions.filter(({ entry }) => entry).map(({ ref }) => keyOf(ref)));
  const unwritten = released.filter((copy) => !written.has(key(copy)));
  const leaving = await planRelease(cluster, stack, unwritten);
  // An object that has moved from the manifests to the list is overwritten, and must not be pruned afterwards.
  const removals = planned.removals.map((removal): Removal =>
    held.some((copy) => key(copy) === keyOf(removal.ref))
      ? { ...removal, action: "keep", does: "forget", quiet: true }
      : removal,
  );
  const blockers = [
    ...planned.blockers,
    ...outcomes.filter((outcome) => "code" in outcome),
    ...planned.decisions.flatMap((decision) => clash(stack, decision, wantedKeys)),
  ];
  return { ...planned, removals, blockers, copies: { steps: [...steps, ...leaving], held, released } };
}
