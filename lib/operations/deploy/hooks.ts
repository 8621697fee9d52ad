import { isDeepStrictEqual } from "node:util";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { podTemplatePath, traitsOf } from "@/lib/kube/kinds";
import { HELM_RELEASE, HELM_RELEASE_NAMESPACE, annotationKeys } from "@/lib/kube/labels";
import { keyOf, refOf } from "@/lib/kube/object";
import { valueAt } from "@/lib/kube/path";
import { imagesIn } from "@/lib/kube/pod-spec";
import { hookOf, type HookEvent } from "@/lib/manifests/hooks";
import { objectLabel } from "@/lib/model/names";
import { changesCluster } from "@/lib/model/plan";
import type { DeployOptions } from "@/lib/model/request";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { isHookManifest, scheduleHook } from "@/lib/stack/hooks/plan";
import type { Hooking } from "@/lib/stack/hooks/run";
import type { StackPlan } from "@/lib/stack/plan/plan-stack";
import type { Decision } from "@/lib/stack/plan/step";
import { commitsSinceLoss } from "@/lib/operations/recover/steps";
import { isUnfinishedRun } from "@/lib/operations/recover/unfinished";
import { awaitHook } from "./await-hook";
import type { Rendered } from "./draft";
import { hasNewCommit } from "./resolve-images";

/** A migration may be all that a commit changes: in its manifest, or behind its moving tag. */
function hasChanged({ manifest: { object }, body, ref, live }: Decision, target: Target, rendered: Rendered): boolean {
  const { previous, record } = target;
  if (!hookOf(object)?.phases.some((phase) => phase.endsWith("upgrade") && !phase.startsWith("fail"))) return false;
  if (target.leftover) return commitsSinceLoss(target, rendered).length > 0 || isUnfinishedRun(live);
  const written = JSON.parse(JSON.stringify(object));
  const isStored = previous?.manifests.some(
    (earlier) => keyOf(refOf(earlier.object)) === keyOf(ref) && isDeepStrictEqual(earlier.object, written),
  );
  const template = podTemplatePath(body) ?? [];
  const stamp = valueAt(body, [...template, "metadata", "annotations", annotationKeys.commitStamp]);
  const isNew =
    rendered.commit !== record?.commit || imagesIn(object).some((image) => hasNewCommit(target, rendered, image));
  return !isStored || (stamp !== undefined && isNew);
}

/** Helm has run the install hooks of a release that a launch takes over, and they may seed or wipe its data. */
function wasInstalledByHelm(decisions: Decision[], { stack }: Target): boolean {
  return decisions.some(({ live }) => {
    const annotations = live?.metadata.annotations ?? {};
    return annotations[HELM_RELEASE] === stack.name && annotations[HELM_RELEASE_NAMESPACE] === stack.namespace;
  });
}

/** Gives each hook among the decisions its phases. `hooksDue` is what the record says until they have all succeeded. */
export function planHooks(
  { decisions, removals }: Pick<StackPlan, "decisions" | "removals">,
  target: Target,
  rendered: Rendered,
  options: DeployOptions,
): { decisions: Decision[]; hooksDue?: "install" | "upgrade" } {
  const { record, leftover, stack } = target;
  const hooks = new Set(decisions.filter(({ manifest }) => isHookManifest(manifest)));
  const installs = record
    ? options.reset || record.hooksDue === "install"
    : (!leftover || leftover.unfinished !== undefined) && !wasInstalledByHelm(decisions, target);
  // A chart without hooks is still rendered as an install until one has been applied.
  if (hooks.size === 0) return { decisions, hooksDue: installs && rendered.release ? "install" : undefined };
  const changes =
    record?.hooksDue === "upgrade" ||
    removals.some(changesCluster) ||
    decisions.some((one) => (hooks.has(one) ? hasChanged(one, target, rendered) : changesCluster(one)));
  const hooksDue = installs ? "install" : changes ? "upgrade" : undefined;
  const events: HookEvent[] = hooksDue ? [hooksDue] : [];
  if (hooksDue === "upgrade" && rendered.rollbackOf !== undefined) events.push("rollback");
  // A clone whose first apply failed has data already, and lacks only the hooks that are not run.
  const isOverCopy = record?.clone?.due === "apply" && !options.reset;
  const eventsOf = ({ ref }: Decision): HookEvent[] =>
    isOverCopy ? (traitsOf(ref).isRun ? ["upgrade"] : ["install", "upgrade"]) : events;
  return {
    decisions: decisions.map((one) => (hooks.has(one) ? scheduleHook(stack, one, eventsOf(one)) : one)),
    hooksDue,
  };
}

/** Gives the test hooks among the decisions their phase, and leaves every other hook idle. */
export function planTestHooks(
  { decisions }: Pick<StackPlan, "decisions">,
  { stack }: Target,
): { decisions: Decision[] } {
  return {
    decisions: decisions.map((one) => (isHookManifest(one.manifest) ? scheduleHook(stack, one, ["test"]) : one)),
  };
}

/** What running hooks takes. `say` is given a phrase for the step that is under way. */
export function hookingFor(
  context: Context,
  run: Pick<Hooking, "stack" | "applied" | "done" | "ordinary">,
  policy: RolloutPolicy,
  say: (detail: string) => void,
  beside: () => Tracked[] = () => [],
): Hooking {
  return {
    ...run,
    cluster: context.cluster,
    timeoutMs: policy.timeoutMs,
    onHook: ({ ref }) => say(`Running the hook ${objectLabel(ref)}`),
    awaitEnd: (hook, made) => awaitHook(context, run.stack, hook, made, policy, beside()),
  };
}
