import type { Cluster } from "@/lib/kube/cluster";
import { statusOf, unless } from "@/lib/kube/errors";
import { isCustom } from "@/lib/kube/kinds";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { toOffshootError } from "@/lib/model/error";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { readLive } from "@/lib/stack/plan/read-live";
import { isOutage } from "@/lib/stack/plan/refusals";
import { bareRef, isOurs, type Stack } from "@/lib/stack/stack";
import { isAsleep } from "./awake";
import { isScaler, maySleep, putToSleep, wakeUp } from "./switch";

/** The result of a sleep or a wake. */
export interface SwitchedStack extends Pick<Findings, "warnings"> {
  /** The objects, as the API server returned them after the writes. */
  objects: KubeObject[];
  problems: Problem[];
}

const RUNNERS = [
  { apiVersion: "v1", kind: "Pod" },
  ...["Deployment", "StatefulSet", "DaemonSet"].map((kind) => ({ apiVersion: "apps/v1", kind })),
];

async function candidates(cluster: Cluster, stack: Stack): Promise<KubeObject[]> {
  const entries = [...stack.inventory.values()].filter((entry) => {
    // What was adopted outside the environment's namespace serves others too.
    const shared = entry.adopted && entry.namespace !== stack.namespace;
    return !entry.patch && !shared && (maySleep(entry) || groupKind(entry) === "Pod");
  });
  const live = await readLive(cluster, stack, entries.map(bareRef));
  return [...live.values()].filter((object) => isOurs(stack, object) && !object.metadata.deletionTimestamp);
}

function staysRunning(object: KubeObject, why: string, fix: string): Problem {
  const label = labelOf(object);
  return problem({ code: "stays-running", object: label, message: `${label} stays running: ${why}`, fix });
}

async function leftRunning(cluster: Cluster, stack: Stack, awake: KubeObject[]): Promise<Problem[]> {
  const pods = awake.filter(
    (object) => groupKind(object) === "Pod" && !/Succeeded|Failed/.test(textAt(object, ["status", "phase"]) ?? ""),
  );
  const custom = awake.filter(isCustom);
  const lists = await inParallel(custom.length > 0 ? RUNNERS : [], (type) =>
    cluster.list(type, { namespace: stack.namespace }).catch(unless(403)),
  );
  const owners = new Set(
    lists.flatMap((list) => list ?? []).flatMap(({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid)),
  );
  return [
    ...pods.map((pod) => staysRunning(pod, "a bare Pod cannot be stopped and started.", "Run it from a Deployment.")),
    ...custom
      .filter(({ metadata }) => owners.has(metadata.uid))
      .map((object) =>
        staysRunning(object, "Offshoot found no way to scale it to zero.", "Pause it as its operator's manual says."),
      ),
  ];
}

async function inRounds(
  rounds: KubeObject[][],
  change: (object: KubeObject) => Promise<KubeObject | undefined>,
  onRefusal: (object: KubeObject, error: unknown) => void,
): Promise<KubeObject[]> {
  const changed: KubeObject[] = [];
  for (const round of rounds) {
    const results = await inParallel(round, (object) =>
      change(object).catch((error: unknown) => {
        if (isOutage(error)) throw error;
        onRefusal(object, error);
        return undefined;
      }),
    );
    changed.push(...results.flatMap((object) => object ?? []));
  }
  return changed;
}

function scalersFirst(objects: KubeObject[]): KubeObject[][] {
  return [objects.filter(isScaler), objects.filter((object) => !isScaler(object))];
}

function refusal(code: string, object: KubeObject, what: string, error: unknown): Problem {
  const { message, fix } = toOffshootError(error);
  return problem({ code, object: labelOf(object), message: `${labelOf(object)} ${what}. ${message}`, fix });
}

/** Stops all that can be stopped and started again, and warns of the rest. Safe to repeat. */
export async function sleepStack(cluster: Cluster, stack: Stack): Promise<SwitchedStack> {
  const warnings: Problem[] = [];
  const problems: Problem[] = [];
  const objects = await inRounds(
    scalersFirst(await candidates(cluster, stack)),
    (object) => putToSleep(cluster, object),
    (object, error) => {
      const status = statusOf(error);
      // Many operators demand at least one replica.
      if (!isCustom(object) || !status) problems.push(refusal("cannot-sleep", object, "was not stopped", error));
      else warnings.push(staysRunning(object, status.message, "Pause it as its operator's manual says."));
    },
  );
  const awake = objects.filter((object) => !isAsleep(object));
  warnings.push(...(await leftRunning(cluster, stack, awake)));
  return { objects: objects.filter(isAsleep), warnings, problems };
}

/** Puts back all that sleep changed. Safe to repeat. */
export async function wakeStack(cluster: Cluster, stack: Stack): Promise<SwitchedStack> {
  const problems: Problem[] = [];
  const objects = await inRounds(
    scalersFirst(await candidates(cluster, stack)).toReversed(),
    (object) => wakeUp(cluster, object),
    (object, error) => problems.push(refusal("cannot-wake", object, "was not started", error)),
  );
  return { objects, warnings: [], problems };
}
