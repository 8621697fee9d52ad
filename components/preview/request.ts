import type { PreviewSearch } from "@/components/data/addresses";
import type { Plan } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";

/** Secret parameters on their way from a form to its preview. They stay out of the address and the browser's history. */
let carried: Record<string, string> = {};

/** The part of a preview's address that stands for these parameters. */
export function carryParameters(
  values: Record<string, string>,
  secretNames: string[],
): Pick<PreviewSearch, "set" | "secret"> {
  const entries = Object.entries(values);
  carried = Object.fromEntries(entries.filter(([name]) => secretNames.includes(name)));
  return {
    set: entries.filter(([name]) => !secretNames.includes(name)).map(([name, value]) => `${name}=${value}`),
    secret: Object.keys(carried),
  };
}

/** The secret parameters that the URL names, but whose values a reload has lost. */
export function lostSecrets(search: PreviewSearch): string[] {
  return search.secret.filter((name) => !Object.hasOwn(carried, name));
}

export function readPairs(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [key = "", ...value] = pair.split("=");
      return [key, value.join("=")];
    }),
  );
}

export function previewRequest(name: string | undefined, search: PreviewSearch): DeployRequest {
  const { project, branch, commit, revision, ttl, redeploy, resetDrift, set, label, secret } = search;
  const secrets = Object.fromEntries(Object.entries(carried).filter(([key]) => secret.includes(key)));
  return {
    ...(name
      ? { name }
      : { name: search.name ?? undefined, project: project ?? undefined, branch: branch ?? undefined }),
    ...(commit && { commit }),
    ...(ttl && { ttl }),
    ...(revision !== null && { revision }),
    ...(set.length + secret.length > 0 && { parameters: { ...readPairs(set), ...secrets } }),
    ...(label.length > 0 && { labels: readPairs(label) }),
    options: { ...(redeploy && { redeploy }), ...(resetDrift && { resetDrift }) },
  };
}

/** The request that does exactly this plan, even if the branch moves on meanwhile. */
export function applyRequest(request: DeployRequest, plan: Plan, consents: string[], uploaded: boolean): DeployRequest {
  const fromBranch = request.revision === undefined && !uploaded;
  return {
    ...request,
    ...(fromBranch && plan.commit && { commit: plan.commit }),
    digest: plan.digest,
    options: {
      ...request.options,
      ...(consents.length > 0 && { consents }),
      ...(plan.needsApproval && plan.commit && { approve: plan.commit }),
    },
  };
}
