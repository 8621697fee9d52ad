import type { Context } from "@/lib/operations/context";
import { connect } from "@/lib/kube/cluster";
import { toOffshootError } from "@/lib/model/error";
import type { Checks, SetupService } from "@/lib/model/setup";
import { Projects } from "@/lib/config/projects";
import { describeConfiguration } from "@/lib/service/doctor/configuration";
import { runChecks } from "@/lib/service/doctor/doctor";
import { controlNamespace, type InstallationChoice } from "@/lib/service/installation";

export function directSetup({ projects, clock, cluster, store }: Context): SetupService {
  return {
    configuration: async () => describeConfiguration(projects),
    checks: () => runChecks({ projects, clock, open: () => ({ cluster, namespace: store.namespace }) }),
  };
}

/** The same checks where an installation may not even open, for a bad offshoot.yaml or kubeconfig. */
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
