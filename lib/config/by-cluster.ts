import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { GateRules } from "@/lib/stack/gate/rules";

interface Overrides {
  gate?: GateRules;
  clusters: Record<string, { url?: string; gate?: GateRules }>;
}

/** A cluster's own gate, or else the top-level one. */
export function gateIn({ gate, clusters }: Overrides, cluster: string = DEFAULT_CLUSTER): GateRules | undefined {
  return clusters[cluster]?.gate ?? gate;
}

/** A project as it is in one cluster, whose `url` takes the place of its own. */
export function projectIn<Project extends { url?: string }>(
  { clusters }: Overrides,
  project: Project | undefined,
  cluster: string = DEFAULT_CLUSTER,
): Project | undefined {
  const url = clusters[cluster]?.url;
  // One without a `url` serves nothing that could be opened there.
  return url && project?.url ? { ...project, url } : project;
}
