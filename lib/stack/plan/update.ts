import { hasStatus } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { labelOf, refOf, type KubeObject, isMap } from "@/lib/kube/object";
import { formatPath, startsWith, parseServerPath, valueAt } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { count, enumerate } from "@/lib/model/text";
import { additionsOf, type Addition, entriesOf, handFieldsOf, patcherOf } from "@/lib/stack/fields/managers";
import { diffObjects } from "@/lib/stack/fields/diff";
import { ownedBy, type Member, pathOf } from "@/lib/stack/fields/field-set";
import { previewTakeover } from "@/lib/stack/fields/takeover";
import { fillerOf } from "@/lib/stack/promised";
import { isReplicas, settleReplicas } from "./autoscaling";
import { attempt, awaited, checkedAtApply, dryApply, withoutAllocations, type DryRunResult } from "./dry-run";
import { causesOf, explainRefusal } from "./refusals";
import { decideReplace, silentlyIgnored, namesOf } from "./replace";
import type { Decision, Existing, Planning } from "./step";

function subtree(value: unknown, member: Member): Member[] {
  const children = isMap(value) ? Object.entries(value) : [];
  return [member, ...children.flatMap(([key, child]) => subtree(child, [...member, `f:${key}`]))];
}

/** What was added by hand beside the named field, inside something that the manifest has. */
function addedBeside(names: string[], body: KubeObject, live: KubeObject): Member[] {
  const parent = names.slice(0, -1);
  const roots = additionsOf(live).flatMap(({ member }) => {
    const depth = member.findIndex((_, index) => namesOf(pathOf(member.slice(0, index + 1))).length === names.length);
    const root = member.slice(0, depth + 1);
    const beside = depth > 0 && startsWith(namesOf(pathOf(root)), parent);
    return beside && valueAt(body, pathOf(root)) === undefined ? [root] : [];
  });
  return handFieldsOf(live)
    .map(({ member }) => member)
    .filter((member) => roots.some((root) => startsWith(member, root)));
}

/**
 * Live fields that the manifest does not set and that make it invalid: a default such as `rollingUpdate` beside
 * `Recreate`, or a hand-made `valueFrom` beside our `value`. An apply removes them once they are ours.
 */
function obstacles(error: unknown, body: KubeObject, live: KubeObject): Member[] {
  return causesOf(error).flatMap(({ field }) => {
    const path = parseServerPath(field);
    const names = namesOf(path);
    if (names.length < path.length) return addedBeside(names, body, live);
    const value = valueAt(body, path) === undefined ? valueAt(live, path) : undefined;
    const member = names.map((name) => `f:${name}`);
    return value === undefined ? [] : subtree(value, member);
  });
}

const isPause = ({ path, value }: Addition): boolean => formatPath(path) === "spec.paused" && value === true;

function driftWarning({ manifest, body }: Decision, additions: Addition[]): Problem {
  const paths = additions.map(({ path }) => formatPath(path));
  return problemAt(manifest, [], {
    code: "drift",
    message: `${labelOf(body)} has ${count(paths.length, "field")} added by hand, which a deploy leaves in place: ${enumerate(paths, 3)}.`,
    evidence: additions.map(
      ({ entry }, index) => `${paths[index]}, by ${entry.manager}${entry.time ? ` at ${entry.time}` : ""}`,
    ),
    fix: "Remove what was added with --reset-drift, or put it into the manifest.",
  });
}

async function refused(planning: Planning, decision: Existing, error: unknown): Promise<Decision> {
  const needed = await awaited(planning, decision.body, error);
  if (needed) return { ...decision, notes: [checkedAtApply(needed)] };
  if (causesOf(error).length > 0) return decideReplace(planning, decision, causesOf(error));
  planning.blockers.push(...(await explainRefusal(planning.cluster, decision.manifest, error)));
  return decision;
}

/** Decides on an object that is ours (`update`) or is to become ours (`adopt`). */
export async function decideUpdate(planning: Planning, proposed: Existing, round: number = 1): Promise<Decision> {
  const { manifest, action } = proposed;
  const { body, autoscaled } = await settleReplicas(proposed.body, proposed.live, planning.isAutoscaled);
  const { live, ...plain } = await dryApply(planning, manifest, body, proposed.live);
  const decision = { ...proposed, body, live };
  const base = plain.result ?? live;

  // What a controller has put into a Secret may be the only copy of a password.
  const isFilled = fillerOf(body) !== undefined;
  const isFree = ({ member }: { member: Member }): boolean =>
    !(autoscaled && isReplicas(member)) && !(isFilled && member[0] === "f:data");
  const additions = action === "update" ? additionsOf(base).filter(isFree) : [];
  const resets = planning.options.resetDrift && additions.length > 0;
  const takeover = [
    ...(action === "adopt" || resets ? handFieldsOf(base).filter(isFree) : []).map(({ member }) => member),
    ...(action === "adopt" ? ownedBy(entriesOf(base).filter(patcherOf)) : []),
    // A workload that somebody has paused would stay on the last revision.
    ...(traitsOf(body).defaultReplicas ? additions.filter(isPause) : []).map(({ member }) => member),
    ...obstacles(plain.error, body, live),
  ];

  let outcome: DryRunResult = plain;
  if (takeover.length > 0 && (plain.result || hasStatus(plain.error, 422))) {
    outcome = await attempt(previewTakeover(planning.cluster, base, body, takeover));
    const fresh = hasStatus(outcome.error, 409) && round < 10 && (await planning.cluster.get(refOf(body)));
    if (fresh) return decideUpdate(planning, { ...proposed, live: fresh }, round + 1);
  }
  const ignored = silentlyIgnored(body, live);
  if (!outcome.result) return refused(planning, { ...decision, body: proposed.body }, outcome.error);
  if (ignored.length > 0) return decideReplace(planning, decision, ignored);

  const differences = diffObjects(live, withoutAllocations(outcome.result, body, live));
  if (traitsOf(body).runsOnce && differences.some(({ path }) => path[0] === "spec")) {
    return decideReplace(planning, decision, []);
  }
  const staying = additions.filter(({ member }) => !takeover.some((taken) => startsWith(member, taken)));
  if (staying.length > 0) planning.warnings.push(driftWarning(decision, staying));
  const same = action === "update" && differences.length === 0 && !resets;
  return { ...decision, action: same ? "unchanged" : action, differences, takeover, additions };
}
