import { connect } from "@/lib/kube/cluster";
import { toOffshootError } from "@/lib/model/error";
import type { Checks } from "@/lib/model/setup";
import { Projects } from "@/lib/config/projects";
import { runChecks } from "./doctor";
import { controlNamespace, type InstallationChoice } from "@/lib/service/installation";

/** Runs the checks where an installation may not even open, for a bad offshoot.yaml or kubeconfig. */
export async function checkChoice({ config, ...kubeconfig }: InstallationChoice): Promise<Checks> {
  const projects = await Projects.load(config).catch((error: unknown) =>
    Object.assign(Projects.none(), { error: toOffshootError(error) }),
  );
  return runChecks({
    projects,
    clock: Date,
    open: () => ({ namespace: controlNamespace(), cluster: connect(kubeconfig) }),
  });
}
