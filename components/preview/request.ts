import { asSeen } from "@/components/actions/preconditions";
import type { PreviewSearch } from "@/components/data/addresses";
import { typedParameters, type Draft } from "@/components/launch/draft";
import { qualifiedName } from "@/lib/model/cluster-names";
import { exactCommits } from "@/lib/model/component-commits";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { Plan } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";

export function writePairs(values: Record<string, string>): string[] {
  return Object.entries(values).map(([key, value]) => `${key}=${value}`);
}

/** The part of a preview's address that stands for these parameters. Secret values stay in the form's draft. */
export function parameterSearch(
  values: Record<string, string>,
  secretNames: string[],
): Pick<PreviewSearch, "set" | "secret"> {
  const plain = Object.entries(values).filter(([name]) => !secretNames.includes(name));
  return { set: writePairs(Object.fromEntries(plain)), secret: secretNames.filter((name) => name in values) };
}

/** The secret parameters that the URL names, but whose values the draft does not have, as after a reload. */
export function lostSecrets({ secret }: Pick<PreviewSearch, "secret">, draft: Draft): string[] {
  const typed = typedParameters(draft, secret);
  return secret.filter((name) => !Object.hasOwn(typed, name));
}

export function changesSettings({ set, secret, label, component }: PreviewSearch): boolean {
  return set.length + secret.length + label.length + component.length > 0;
}

export function readPairs(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [key = "", ...value] = pair.split("=");
      return [key, value.join("=")];
    }),
  );
}

/** Keeps the commits that run now, but for those of the components that are being set or cleared. */
export function runningCommits(seen: EnvironmentDetail, changed: Record<string, string>): DeployRequest {
  if (seen.uploaded) return {};
  const commits = exactCommits(seen);
  if (!commits) return seen.commit ? { commit: seen.commit } : {};
  return { commits: Object.fromEntries(Object.entries(commits).filter(([name]) => !Object.hasOwn(changed, name))) };
}

/** Resetting drift and changing settings deploy what the environment runs now, whenever the address was made. */
function sourceOf(seen: EnvironmentDetail | undefined, search: PreviewSearch): DeployRequest {
  if (seen && search.resetDrift) return { revision: seen.revision };
  if (seen && changesSettings(search)) return runningCommits(seen, readPairs(search.component));
  return { commit: search.commit || undefined, revision: search.revision ?? undefined };
}

/** Without an environment, it is the request for a launch. */
export function previewRequest(
  seen: EnvironmentDetail | undefined,
  search: PreviewSearch,
  draft: Draft,
): DeployRequest {
  const { name, project, branch, ttl, redeploy, resetDrift, set, label, component, secret } = search;
  const secrets = Object.entries(typedParameters(draft, secret)).filter(([key]) => secret.includes(key));
  return {
    ...(seen
      ? { name: qualifiedName(seen) }
      : {
          name: name ?? undefined,
          project: project ?? undefined,
          branch: branch ?? undefined,
          cluster: search.cluster ?? undefined,
        }),
    ...sourceOf(seen, search),
    ...(ttl && { ttl }),
    ...(!seen && draft.empty && { cloneFrom: null }),
    ...(set.length + secret.length > 0 && { parameters: { ...readPairs(set), ...Object.fromEntries(secrets) } }),
    ...(label.length > 0 && { labels: readPairs(label) }),
    ...(component.length > 0 && { components: readPairs(component) }),
    options: { ...(redeploy && { redeploy }), ...(resetDrift && { resetDrift }) },
    preconditions: seen ? asSeen(seen) : { id: null },
  };
}

/** The request that does exactly this plan, even if the branch moves on meanwhile. */
export function applyRequest(request: DeployRequest, plan: Plan, consents: string[], uploaded: boolean): DeployRequest {
  const fromBranch = request.revision === undefined && !uploaded;
  const commits = exactCommits(plan);
  // With components, a request's `commit` may be of any repository, and holds the others still.
  const exact = commits ? request.commit === undefined && { commits } : plan.commit && { commit: plan.commit };
  const approve = plan.forkCommit ?? plan.commit;
  return {
    ...request,
    ...(fromBranch && exact),
    digest: plan.digest,
    options: {
      ...request.options,
      ...(consents.length > 0 && { consents }),
      ...(plan.needsApproval && approve && { approve }),
    },
  };
}
