import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { numberAt } from "@/lib/kube/path";

/** What every part of the benchmark runs on. */
export interface Rig {
  cluster: Cluster;
  kubeconfig: string;
  /** For files that last as long as the run. */
  folder: string;
  programs: Record<"kubectl" | "helm" | "kustomize", string>;
}

export async function until(what: string, condition: () => Promise<boolean>, everyMs: number = 200): Promise<void> {
  for (const deadline = Date.now() + 1_200_000; !(await condition()); await sleep(everyMs)) {
    if (Date.now() > deadline) throw new Error(`Waited 20 minutes for ${what}.`);
  }
}

/** So that no tool is measured while the controllers still work on what the one before it did. */
export async function settle({ cluster }: Rig, namespace: string): Promise<void> {
  await until(`the rollout in ${namespace}`, async () =>
    (await cluster.list({ apiVersion: "apps/v1", kind: "Deployment" }, { namespace })).every((live) => {
      const status = (name: string): number => numberAt(live, ["status", name]) ?? 0;
      const counts = ["replicas", "updatedReplicas", "availableReplicas"].map(status);
      const wanted = numberAt(live, ["spec", "replicas"]);
      return status("observedGeneration") === live.metadata.generation && counts.every((count) => count === wanted);
    }),
  );
  await sleep(500);
}
