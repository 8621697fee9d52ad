import pLimit from "p-limit";
import { clustersOf } from "@/lib/config/clusters";
import type { Project } from "@/lib/config/project";
import { refuse, toOffshootError } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";
import {
  clusterNameOf,
  homeOf,
  inEachCluster,
  isOneOfSeveral,
  outageOf,
  requireReachable,
} from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import {
  askHolders,
  holderOfRow,
  knownHolder,
  standsThere,
  storedHolder,
  type NameHolder,
} from "@/lib/operations/holders";
import { actorMay } from "@/lib/operations/permit";
import type { Launches } from "@/lib/store/clusters";

/** By then every server's index has a launch, and what is stored of its cluster has it too. */
const CLAIM_MS = 3 * 60_000;
/** All launches write one document, so those of one process take turns. */
const inTurn = pLimit(1);

/** Refuses a launch in a cluster that its project does not name. */
export function checkProjectCluster(context: Context, project: Project | undefined): void {
  const here = clusterNameOf(context);
  if (!project || clustersOf(project).includes(here)) return;
  const message = `${project.name} launches in ${enumerate(clustersOf(project))}, and not in the cluster ${here}.`;
  refuse(
    "invalid",
    "other-cluster",
    message,
    "Leave the cluster out, or add it to the project's `cluster` in offshoot.yaml.",
  );
}

function refuseTaken(context: Context, name: string, { context: there, subject, state }: NameHolder): never {
  if (!actorMay(context.actor, "read", subject))
    refuse("conflict", "name-taken", `The name ${name} is taken.`, "Choose another name.");
  const cluster = clusterNameOf(there);
  if (state === "deleting")
    refuse(
      "conflict",
      "name-taken",
      `${name} is being deleted in the cluster ${cluster}.`,
      "Launch it again when it is gone.",
    );
  const message = `${name} lives in the cluster ${cluster}, and cannot move to ${clusterNameOf(context)}.`;
  refuse(
    "conflict",
    "other-cluster",
    message,
    `Leave the cluster out, choose another name, or tear ${name} down first.`,
  );
}

/** Another server may still reach a cluster that this one has lost, and have stored what was launched there since. */
async function storedAsLastKnown(member: Context, name: string): Promise<NameHolder | undefined> {
  if (!outageOf(member) || outageOf(homeOf(member))) return undefined;
  const known = await member.store.lastKnown.read(clusterNameOf(member)).catch((error: unknown) => {
    // A damaged document must not stop every launch.
    if (toOffshootError(error).class === "unavailable") throw error;
  });
  const row = known?.rows.find((each) => each.name === name);
  return holderOfRow(member, row);
}

/** Refuses the launch of a name that another cluster has. A server asks only the cluster that it knows to have it. */
export async function checkNameIsFree(context: Context, name: string): Promise<void> {
  if (!isOneOfSeveral(context)) return;
  const holdersIn = async (member: Context): Promise<NameHolder[]> =>
    [knownHolder(member, name), await storedAsLastKnown(member, name)].flatMap((holder) => holder ?? []);
  const holders = context.index
    ? (await Promise.all(inEachCluster(context).map(holdersIn))).flat()
    : (await askHolders(context, name)).holders;
  for (const { context: there } of holders.filter(standsThere)) {
    if (clusterNameOf(there) === clusterNameOf(context)) continue;
    const holder = await storedHolder(await requireReachable(there), name);
    if (holder && standsThere(holder)) refuseTaken(context, name, holder);
  }
}

/** Refuses unless the launch that made a claim has come to nothing. Its Lease is read first, since its record comes under that. */
async function checkLapsed(context: Context, { name, cluster }: Launches[number]): Promise<void> {
  const there = inEachCluster(context).find((member) => clusterNameOf(member) === cluster);
  if (!there) return;
  const isLocked = await (await requireReachable(there)).store.isLocked(name);
  const holder = await storedHolder(there, name);
  if (holder && standsThere(holder)) refuseTaken(context, name, holder);
  if (isLocked)
    refuse(
      "conflict",
      "name-taken",
      `${name} is being launched in the cluster ${cluster}.`,
      "Choose another name, or deploy to that one.",
    );
}

/**
 * Takes a name for this cluster, so that of two launches in two clusters at once one is refused. The caller holds the
 * environment's Lease, and writes its record next. While `default` is down, only what is known of the others counts.
 */
export async function claimName(context: Context, name: string): Promise<void> {
  if (!isOneOfSeveral(context) || outageOf(homeOf(context))) return;
  const cluster = clusterNameOf(context);
  let lapsed: Launches[number] | undefined;
  for (;;) {
    let rival: Launches[number] | undefined;
    await inTurn(() =>
      context.store.launches.update((stored) => {
        const at = context.clock.now();
        const recent = stored.filter((claim) => at - claim.at < CLAIM_MS);
        rival = recent.find((claim) => claim.name === name && claim.cluster !== cluster && claim.at !== lapsed?.at);
        return rival ? stored : [...recent.filter((claim) => claim.name !== name), { name, cluster, at }];
      }),
    );
    if (!rival) return;
    await checkLapsed(context, rival);
    lapsed = rival;
  }
}
