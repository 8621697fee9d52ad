import { type Cluster, connect } from "@/lib/kube/cluster";
import { timestamp, type Clock } from "@/lib/model/service";
import type { Check, Checks } from "@/lib/model/setup";
import { Projects } from "@/lib/config/projects";
import { toOffshootError } from "@/lib/model/error";
import { controlNamespace, type InstallationChoice } from "@/lib/service/installation";
import { check, skipped } from "./check";
import { checkCluster, describeConnection } from "./cluster";
import { checkConfiguration } from "./configuration";
import { checkGate } from "./gate";
import { checkPrograms } from "./programs";
import { checkRemotes } from "./remotes";
import { rightsChecks } from "./rights";

interface CheckTarget {
  projects: Projects;
  clock: Clock;
  /** What it throws, as for a missing kubeconfig, is a finding like any other. */
  open(): { cluster: Cluster; namespace: string };
}

async function checkClusterAndRights({ projects, open }: CheckTarget): Promise<Check[]> {
  let opened: ReturnType<typeof open> | undefined;
  const connection = await check("cluster", "Connection", () => describeConnection((opened = open()).cluster));
  if (!opened || connection.outcome === "failed") {
    return [connection, await check("rights", "Rights", () => skipped("They need a connection to the cluster."))];
  }
  const parts = [opened.cluster, opened.namespace, projects.all()] as const;
  const { gate } = projects.settings;
  const ofGate = gate ? [checkGate(opened.cluster, opened.namespace, gate)] : [];
  return Promise.all([connection, ...checkCluster(...parts), ...ofGate, ...rightsChecks(...parts)]);
}

/** Checks all that Offshoot depends on, and changes nothing in the cluster. */
export async function runChecks(target: CheckTarget): Promise<Checks> {
  const { projects, clock } = target;
  const items = await Promise.all([
    ...checkConfiguration(projects),
    checkClusterAndRights(target),
    ...checkRemotes(projects, clock),
    ...checkPrograms(projects.all()),
  ]);
  return { checkedAt: timestamp(clock), items: items.flat() };
}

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
