import { sumResources } from "@/lib/model/amounts";
import type { EnvironmentState, Status, Workload } from "@/lib/model/environment";
import { monthlyCostOf, type Prices } from "@/lib/model/money";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import type { Resources } from "@/lib/model/resources";
import { count } from "@/lib/model/text";
import { bareRef } from "@/lib/stack/stack";
import type { DiscoveredGroup } from "./find";
import type { DiscoveredObject } from "./discovered";
import { isBroad } from "./target";

/** A Deployment's own default deadline. */
const STARTUP_GRACE_MS = 600_000;

/** An environment without a record, as the list, its page and the queue show it. */
export interface UnmanagedEnvironment {
  state: EnvironmentState;
  requested: Resources;
  /** It has running pods, or may have some that cannot be seen. */
  running: boolean;
  /** It is a namespace with no workload, Service or claim in it. */
  empty: boolean;
  /** Since when it has been failed, or deleting. */
  statusSince: number;
  /** Its project's branches are known, and its name matches none of them. */
  unmatched: boolean;
  /** Its objects that are being deleted, once all of it is. */
  going: ObjectRef[];
}

type Runner = DiscoveredObject & Required<Pick<DiscoveredObject, "pods">>;

export interface StatusInput {
  now: number;
  /** Every kind that runs pods could be watched. */
  seesAll: boolean;
  /** The branches that its name fits. Undefined if the project's are not known. */
  branches: string[] | undefined;
  /** What was last found to keep it from going. */
  holders?: Problem[];
  prices?: Prices;
}

function problemOf(runner: Runner, pods: Runner[], now: number): Problem[] {
  const { ready, desired, since } = runner.pods;
  const ofPod = pods.find((pod) => pod.name.startsWith(`${runner.name}-`) && pod.pods.failure);
  const failure = ofPod?.pods.failure ?? runner.pods.failure;
  // One of several pods may be starting at any time, and nothing says since when.
  if (ready >= desired || (!failure && (ready > 0 || now - since < STARTUP_GRACE_MS))) return [];
  const object = objectLabel(runner);
  const message = `${object} has ${ready} of ${count(desired, "pod")} ready${failure ? `: ${failure}` : ""}.`;
  const fix = `See why with \`kubectl -n ${runner.namespace} describe ${object.toLowerCase()}\`.`;
  return [problem({ code: "not-ready", object, message, fix })];
}

function statusOf(deleting: boolean, workloads: Workload[], idle: boolean): Status {
  if (deleting) return "deleting";
  if (workloads.some(({ state }) => state === "failed")) return "failed";
  if (workloads.some(({ state }) => state === "progressing")) return "deploying";
  return idle && workloads.length > 0 ? "sleeping" : "ready";
}

const iso = (time: number): string => new Date(time).toISOString();

export function toUnmanagedEnvironment(
  found: DiscoveredGroup,
  { now, seesAll, branches, holders = [], prices }: StatusInput,
): UnmanagedEnvironment {
  const { name, namespace, labels, members, home, rules } = found;
  const roots = members.filter(({ derived }) => !derived);
  const runners = members.filter((member): member is Runner => member.pods !== undefined);
  const pods = runners.filter(({ kind }) => kind === "Pod");
  const longRunning = runners.filter(({ kind, derived }) => !/Job$/.test(kind) && !(kind === "Pod" && derived));
  const faults = new Map(longRunning.map((runner) => [runner, problemOf(runner, pods, now)]));
  const workloads = longRunning.map((runner): Workload => {
    const { apiVersion, kind } = runner;
    const { ready, desired, images } = runner.pods;
    const state = ready >= desired ? "ready" : faults.get(runner)?.length ? "failed" : "progressing";
    return { apiVersion, kind, namespace, name: runner.name, state, ready, desired, images };
  });
  const going = home ? [home] : roots;
  const deleting = going.every(({ deletedAt }) => deletedAt !== undefined);
  const status = statusOf(
    deleting,
    workloads,
    runners.every((runner) => runner.pods.desired === 0),
  );
  const problems = deleting ? holders : [...faults.values()].flat();
  const failing = longRunning.filter((runner) => faults.get(runner)?.length).map((runner) => runner.pods.since);
  const maker = (roots.find((root) => root.pods) ?? roots[0])?.maker ?? "";
  const isDown = status === "failed" ? runners.every((runner) => runner.pods.ready === 0) : status === "sleeping";
  const requested = sumResources(members.map((member) => member.requested));
  const empty = seesAll && home !== undefined && members.length === 1;
  return {
    state: {
      name,
      namespace,
      labels,
      status,
      problems,
      workloads,
      requested,
      ...monthlyCostOf(requested, prices),
      managed: false,
      owner: maker,
      ...(rules.length > 0 && rules.every(isBroad) && { broad: true }),
      project: rules.find(({ project }) => project)?.project ?? null,
      branch: branches?.length === 1 ? (branches[0] ?? null) : null,
      commit: null,
      commitMessage: null,
      latestCommit: null,
      revision: 0,
      expiresAt: null,
      cause: problems[0]?.message ?? null,
      url: members.find(({ url }) => url)?.url ?? null,
      createdAt: iso(Math.min(...roots.map(({ createdAt }) => createdAt))),
      deployedAt: iso(Math.max(...roots.map(({ deployedAt }) => deployedAt))),
      warnings: [],
      pods: [],
      timeline: [],
      operations: [],
    },
    requested,
    // A group with no workload may be the Service or the data of something that runs elsewhere.
    running: !empty && !deleting && !(seesAll && isDown),
    empty,
    statusSince: Math.min(now, ...(deleting ? going.map(({ deletedAt = now }) => deletedAt) : failing)),
    unmatched: branches?.length === 0,
    going: deleting ? members.filter(({ deletedAt }) => deletedAt !== undefined).map(bareRef) : [],
  };
}
