import type { EnvOverride } from "./env";

/** Such as "Deployment/api", or "the container proxy of Deployment/api". */
export function placeOfOverride({ workload, container }: Pick<EnvOverride, "workload" | "container">): string {
  return container ? `the container ${container} of ${workload}` : workload;
}

/** What follows the variable in a sentence. */
export function describeOverride(override: EnvOverride): string {
  const place = placeOfOverride(override);
  return override.unused
    ? `is set on ${place}, which has left the manifests, so it has no effect.`
    : `is set on ${place}, over the manifests.`;
}
