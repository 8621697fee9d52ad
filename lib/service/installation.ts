import { clusterOf } from "@/lib/operations/clusters";
import type { Installation } from "@/lib/operations/context";
import { connect } from "@/lib/kube/cluster";
import type { KubeconfigChoice } from "@/lib/kube/kubeconfig";
import { invalid } from "@/lib/model/error";
import { DNS_LABEL } from "@/lib/sources/names";
import { Projects } from "@/lib/config/projects";
import { Store } from "@/lib/store/store";

export interface InstallationChoice extends KubeconfigChoice {
  /** The path of offshoot.yaml. By default the working folder's, if there is one. */
  config?: string;
}

export function controlNamespace(): string {
  const name = process.env.OFFSHOOT_NAMESPACE?.trim() || "offshoot-system";
  if (DNS_LABEL.test(name)) return name;
  throw invalid(
    "bad-control-namespace",
    `OFFSHOOT_NAMESPACE is ${JSON.stringify(name)}, which cannot be a namespace's name.`,
    "Use up to 63 lower-case letters, digits and hyphens, or unset it for offshoot-system.",
  );
}

/** Reads offshoot.yaml and the kubeconfig. It sends nothing to the cluster. */
export async function openInstallation(choice: InstallationChoice = {}): Promise<Installation & { close(): void }> {
  const namespace = controlNamespace();
  const projects = await Projects.load(choice.config);
  const cluster = connect({ kubeconfig: choice.kubeconfig, context: choice.context });
  return {
    cluster,
    store: new Store(cluster, namespace, undefined, { name: () => clusterOf({ projects }) }),
    projects,
    clock: { now: () => Date.now() },
    served: false,
    close: () => cluster.transport.close(),
  };
}
