import { type z } from "zod";
import { didYouMean } from "@/lib/manifests/suggest";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { DNS_LABEL } from "@/lib/sources/names";
import { PricesConfig } from "./prices";
import { Link, listOf, mapOf, NonBlank, reportIssue, section, textThat } from "./fields";
import { GateConfig } from "./gate";

const ClusterConfig = section({
  kubeconfig: NonBlank.optional().describe("A kubeconfig's path. By default the server's own."),
  context: NonBlank.optional().describe("A context of that kubeconfig. By default its current one."),
  prices: PricesConfig.optional().describe("Its own prices, in place of those at the top."),
  url: Link.optional().describe("An environment's link in this cluster, in place of its project's `url`."),
  gate: GateConfig.optional().describe("The gate in this cluster, in place of the top-level one."),
});
export type ClusterConfig = z.output<typeof ClusterConfig>;

const ClusterName = textThat(
  (name) => DNS_LABEL.test(name) && /^[a-z]/.test(name),
  "a name that a cluster can have",
  "Use up to 63 lower-case letters, digits and hyphens, with a letter first, such as eu.",
);

export const ClustersConfig = mapOf(ClusterName, ClusterConfig);

export const ProjectClusters = listOf(NonBlank).refine((names) => names.length > 0, {
  message: "is empty",
  params: { fix: `Name a cluster, or leave it out for ${DEFAULT_CLUSTER}.` },
});

type WithClusters = { clusters: Record<string, ClusterConfig> };

/** Every cluster's name, `default` first. */
export function clusterNames({ clusters }: WithClusters): string[] {
  return [...new Set([DEFAULT_CLUSTER, ...Object.keys(clusters)])];
}

export type ClusterPlace = Pick<ClusterConfig, "kubeconfig" | "context"> & { name: string };

/** Where each cluster but `default` is. */
export function otherClusters({ clusters }: WithClusters): ClusterPlace[] {
  return Object.entries(clusters).flatMap(([name, { kubeconfig, context }]) =>
    name === DEFAULT_CLUSTER ? [] : { name, kubeconfig, context },
  );
}

/** Without another cluster than `default`, nothing mentions clusters. */
export function hasClusters(settings: WithClusters): boolean {
  return clusterNames(settings).length > 1;
}

/** Where a project's environments may be launched. The first is taken unless another is chosen. */
export function clustersOf({ cluster }: { cluster?: string[] }): string[] {
  return [...new Set(cluster ?? [DEFAULT_CLUSTER])];
}

export function checkClusters(
  settings: WithClusters & { projects: Record<string, { cluster?: string[] }> },
  context: z.RefinementCtx,
): void {
  const places = new Map([[JSON.stringify({}), DEFAULT_CLUSTER]]);
  for (const [name, { kubeconfig, context: chosen }] of Object.entries(settings.clusters)) {
    const place = JSON.stringify({ kubeconfig, chosen });
    const same = places.get(place);
    if (name === DEFAULT_CLUSTER && same !== name) {
      reportIssue(context, ["clusters", name], "is the cluster that the server runs with, so it names no other", {
        fix: "Leave out its kubeconfig and context, or give it another name.",
      });
    } else if (same !== undefined && same !== name) {
      reportIssue(context, ["clusters", name], `is the same cluster as ${same}`, {
        code: "same-cluster",
        fix: "Give it a context or a kubeconfig of its own, or remove it.",
      });
    } else places.set(place, name);
  }
  const names = clusterNames(settings);
  for (const [project, { cluster = [] }] of Object.entries(settings.projects)) {
    for (const name of [cluster].flat().filter((each) => !names.includes(each))) {
      reportIssue(context, ["projects", project, "cluster"], `names ${JSON.stringify(name)}, which is not a cluster`, {
        code: "unknown-cluster",
        fix: `${didYouMean(name, names)}Add it under \`clusters\`, or use one of: ${names.join(", ")}.`,
      });
    }
  }
}
