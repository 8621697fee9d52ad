import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { keyOf, labelOf } from "@/lib/kube/object";
import { referencesOf } from "@/lib/kube/pod-spec";
import { problemAt } from "@/lib/manifests/manifest";
import type { Component } from "@/lib/model/component";
import { OffshootError } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import type { Plan } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import { resolveParameters } from "@/lib/config/parameters";
import { allComponents, componentKey, headOf } from "@/lib/model/component-commits";
import type { Checkout } from "@/lib/sources/source";
import type { Decision } from "@/lib/stack/plan/step";
import { isNamespaceFixture } from "@/lib/stack/stack";
import type { Rendered } from "./draft";
import { givenParameters } from "./variables";

/** A fork's request whose project has not opted in. It gets no copies and no secret parameters. */
export function isUntrusted({ branch, project }: Pick<Target, "branch" | "project">): boolean {
  return forkNumber(branch) !== undefined && !project?.forge?.trustForks;
}

/** In a shared namespace, a fork's pods would read what is withheld from it out of a neighbour's Secret or volume. */
export function neighbourBlockers(target: Target, decisions: Decision[]): Problem[] {
  const { stack } = target;
  if (!isUntrusted(target)) return [];
  const own = new Set(decisions.filter(({ entry }) => entry && !entry.patch).map(({ ref }) => keyOf(ref)));
  return decisions.flatMap(({ manifest, ref: { namespace } }) => {
    if (stack.ownsNamespace && namespace === stack.namespace) return [];
    // Only the kubelet reads a pull secret, and every pod gets the namespace's fixtures anyway.
    const foreign = referencesOf(manifest.object).filter(({ kind, name, through }) => {
      const ref = { apiVersion: "v1", kind, name };
      return !own.has(keyOf({ ...ref, namespace })) && through !== "imagePullSecret" && !isNamespaceFixture(ref);
    });
    return foreign.map(({ kind, name, path }) =>
      problemAt(manifest, path, {
        code: "fork-reads-neighbour",
        message: `${labelOf(manifest.object)} comes from a fork and uses ${kind}/${name}, which is not this environment's own.`,
        fix: "Put it into the manifests, or give each environment a namespace of its own, or set forge.trustForks in offshoot.yaml.",
      }),
    );
  });
}

/** A fork's commit needs approval once: what an environment runs, or has stored, had it already. */
export function unapprovedCommit({ branch, record }: Target, rendered: Rendered): string | undefined {
  const { commit, components, stored, uploaded } = rendered;
  if (forkNumber(branch) === undefined || stored || uploaded) return undefined;
  if (!components) return commit === record?.commit ? undefined : (commit ?? undefined);
  const running = allComponents(record).map(componentKey);
  const isRun = (each: Component): boolean =>
    record?.components ? running.includes(componentKey(each)) : headOf(each) === record?.commit;
  const changed = allComponents(rendered).find((each) => each.branch === branch && !isRun(each));
  return changed && headOf(changed);
}

export function forkInDisguise(commit: string, of: string): OffshootError {
  return new OffshootError({
    class: "blocked",
    code: "fork-commit",
    message: `The commit ${shortCommit(commit)} is in a request and on no branch or tag of ${of}, so it may come from a fork.`,
    fix: "Launch it by the request's link, or as the branch fork:NUMBER, where it can be approved.",
  });
}

/**
 * A forge serves a fork's commits under the project's own address, so an id alone would get round the approval. Whoever
 * works straight on the cluster has its rights already.
 */
export async function refuseForkInDisguise(
  { served, projects }: Context,
  { project, branch, record }: Target,
  asked: string | undefined,
  { commit, isOnlyInRequest }: Checkout,
): Promise<void> {
  const byId = asked !== undefined || /^[0-9a-f]{7,40}$/i.test(branch ?? "");
  if (!served || !project || !commit || !byId || forkNumber(branch)) return;
  if (commit === record?.commit || commit === projects.latestCommit(project, branch ?? "")) return;
  if (await isOnlyInRequest?.()) throw forkInDisguise(commit, project.name);
}

/** Takes only a full id, since a fork's author could make another commit with the same short one. */
export function refuseUnlessApproved(plan: Plan, approved: string | undefined): void {
  const commit = plan.forkCommit ?? plan.commit;
  if (!plan.needsApproval || !commit || plan.blockers.length > 0) return;
  if (approved?.toLowerCase() === commit) return;
  throw new OffshootError({
    class: "blocked",
    code: "approval-needed",
    message: `Nothing was changed. The commit ${shortCommit(commit)} comes from a fork, and has not been approved.`,
    fix: `Read its changes, then approve it in the preview, or with --approve ${commit}.`,
    plan,
  });
}

/** The parameters of a deploy. An untrusted one has every secret parameter empty, whatever it is given. */
export function parametersOf(
  target: Target,
  request: DeployRequest,
): ReturnType<typeof resolveParameters> & { warnings: Problem[] } {
  const { project, previous, leftover } = target;
  const before = previous?.parameters ?? leftover?.provenance?.parameters ?? {};
  const given = givenParameters(request, previous);
  const declared = Object.entries(project?.parameters ?? {}).filter(([, { type }]) => type === "secret");
  const marked = [...(previous?.secretParameters ?? []), ...Object.keys(request.secrets ?? {})];
  const secret = [...new Set([...declared.map(([name]) => name), ...marked])];
  if (!isUntrusted(target) || secret.length === 0)
    return { ...resolveParameters(project, given, before), secretNames: secret, warnings: [] };

  const each = <Value>(value: Value): Record<string, Value> => Object.fromEntries(secret.map((name) => [name, value]));
  const parameters = { ...project?.parameters, ...each({ type: "secret" as const, required: false }) };
  const warning = problem({
    code: "secrets-withheld",
    message: `This code comes from a fork, so ${enumerate(secret)} ${secret.length > 1 ? "are" : "is"} left empty.`,
    fix: "Set forge.trustForks in offshoot.yaml, if every fork whose commits you approve may read them.",
  });
  return {
    ...resolveParameters({ ...project, parameters }, { ...given, ...each("") }, before),
    warnings: [warning],
  };
}
