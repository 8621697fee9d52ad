import { hasClusters } from "@/lib/config/clusters";
import { ping } from "@/lib/live/heartbeat";
import { didYouMean } from "@/lib/manifests/suggest";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { invalid, OffshootError, problemsOf, toOffshootError } from "@/lib/model/error";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { abandonable, within } from "@/lib/model/waiting";
import { contextFor, type Context, type Installation, type Watched } from "./context";

/** How long a command line waits for a cluster's first answer. */
const PROBE_MS = 5000;
/** The heartbeat usually finds a silence sooner. */
const ANSWER_MS = 15_000;

export function clusterNameOf({ clusterName }: Pick<Installation, "clusterName">): string {
  return clusterName ?? DEFAULT_CLUSTER;
}

/** The name for rows, plans and messages. There is none unless offshoot.yaml has `clusters`. */
export function clusterOf(installation: Pick<Installation, "clusterName" | "projects">): string | undefined {
  return hasClusters(installation.projects.settings) ? clusterNameOf(installation) : undefined;
}

/** To spread into an answer. */
export function clusterField(installation: Installation): { cluster?: string } {
  const cluster = clusterOf(installation);
  return cluster ? { cluster } : {};
}

export function isOneOfSeveral({ fleet }: Installation): boolean {
  return (fleet?.all().length ?? 1) > 1;
}

/** The same actor, signal and request in another cluster. */
function moved(context: Context, member: Installation): Context {
  if (clusterNameOf(member) === clusterNameOf(context)) return context;
  const { clusterName, cluster, store, index, supervisor } = member;
  const installation = { ...context, clusterName, cluster, store, index, supervisor };
  return contextFor(installation, context.actor, context.signal, context.report);
}

/** The context in every cluster, reachable or not. */
export function inEachCluster(context: Context): Context[] {
  return (context.fleet?.all() ?? [context]).map((member) => moved(context, member));
}

/** Runs a server's work in each of its clusters, from when that is loaded until it leaves the file or the server stops. */
export function forEachCluster(
  installation: Installation,
  lifetime: AbortSignal,
  start: (member: Watched, signal: AbortSignal) => void,
): void {
  const { fleet, index } = installation;
  if (fleet?.each) fleet.each((member, signal) => start(member, AbortSignal.any([signal, lifetime])), lifetime);
  else if (index) start({ ...installation, index }, lifetime);
}

/** The context in the cluster that keeps what all share. */
export function homeOf(context: Context): Context {
  return moved(context, context.fleet?.all()[0] ?? context);
}

export function inCluster(context: Context, name: string): Context {
  const members = context.fleet?.all() ?? [context];
  const member = members.find((each) => clusterNameOf(each) === name);
  if (member) return moved(context, member);
  const names = members.map(clusterNameOf);
  if (!context.served && clusterNameOf(context) !== DEFAULT_CLUSTER && members.length === 1) {
    const message = `This command works straight on the cluster ${names[0]}, and so not on ${name}.`;
    throw invalid("unknown-cluster", message, "Use the server, or the kubeconfig's context for that cluster.");
  }
  const fix = `${didYouMean(name, names)}The configuration has ${enumerate(names, 12)}.`;
  throw invalid("unknown-cluster", `There is no cluster named ${JSON.stringify(name.slice(0, 100))}.`, fix);
}

export function clusterUnavailable(installation: Installation, cause?: unknown): OffshootError {
  const { message, fix } = cause ? toOffshootError(cause) : { message: "It has yet to answer.", fix: "Try again." };
  return new OffshootError({
    class: "unavailable",
    code: "cluster-unavailable",
    message: `The cluster ${clusterNameOf(installation)} is unavailable. ${message}`,
    fix,
    cause,
  });
}

/** Why what a server knows of one of several clusters is out of date, if it is. It reads only memory. */
export function outageOf(installation: Installation): OffshootError | undefined {
  const { index } = installation;
  const isOut = index && isOneOfSeveral(installation) && (index.error || !index.loaded);
  return isOut ? clusterUnavailable(installation, index.error) : undefined;
}

/** Refuses at once what is meant for a cluster that is down. One that is being read for the first time is waited for. */
export async function requireReachable(context: Context): Promise<Context> {
  if (isOneOfSeveral(context)) await context.index?.ready();
  const outage = outageOf(context);
  if (outage) throw outage;
  return context;
}

/** Stops waiting for a read once its cluster is found to be down. A request to a silent one would take a minute to fail. */
export async function untilOutage<Value>(context: Context, reading: Promise<Value>): Promise<Value> {
  const { index } = context;
  if (!index || !isOneOfSeveral(context)) return reading;
  const outage = new AbortController();
  const stop = index.observe({
    connection: () => index.error && outage.abort(clusterUnavailable(context, index.error)),
  });
  return abandonable(reading, outage.signal).finally(stop);
}

/** Refuses before anything is written to another cluster that has stopped answering since its last heartbeat. */
export async function requireAnswer(context: Context): Promise<Context> {
  await requireReachable(context);
  if (!context.index || clusterNameOf(context) === DEFAULT_CLUSTER) return context;
  const silence = await untilOutage(context, ping(context.cluster, ANSWER_MS));
  if (silence) throw clusterUnavailable(context, silence);
  return context;
}

/** A command line has no index to tell it that a cluster is down, so it asks. */
async function probe(context: Context): Promise<void> {
  const outage = outageOf(context);
  if (outage) throw outage;
  const silence = context.index ? undefined : await ping(context.cluster, PROBE_MS);
  if (silence) throw silence;
}

interface Gathered<Value> {
  answers: Value[];
  /** The clusters that gave no answer, and a warning for each. */
  missing: Context[];
  warnings: Problem[];
}

/**
 * Does `work` in all clusters at once, or only in the one that is named. With several, one that fails is left out,
 * unless the fault is in the request.
 */
export async function acrossClusters<Value>(
  context: Context,
  work: (member: Context) => Promise<Value>,
  only?: string,
): Promise<Gathered<Value>> {
  if (!isOneOfSeveral(context)) return { answers: [await work(context)], missing: [], warnings: [] };
  const members = inEachCluster(context).filter((member) => !only || clusterNameOf(member) === only);
  const ended = await Promise.allSettled(
    members.map((member) => probe(member).then(() => untilOutage(member, work(member)))),
  );
  context.signal.throwIfAborted();
  const gathered: Gathered<Value> = { answers: [], missing: [], warnings: [] };
  for (const [position, each] of ended.entries()) {
    const member = members[position] ?? context;
    const error = each.status === "rejected" ? toOffshootError(each.reason) : undefined;
    if (each.status === "fulfilled") gathered.answers.push(each.value);
    if (!error) continue;
    if (error.class !== "unavailable" && error.class !== "forbidden") throw error;
    gathered.missing.push(member);
    gathered.warnings.push(
      ...problemsOf(error.code === "cluster-unavailable" ? error : clusterUnavailable(member, error)),
    );
  }
  return gathered;
}

/** The rows that a cluster had when a server last read it. Absent if none ever did. */
export async function lastKnownRows(member: Context): Promise<Environment[] | undefined> {
  const name = clusterNameOf(member);
  if (member.fleet?.list) {
    const rows = member.fleet.list.rowsOf(name);
    return rows && [...rows.values()];
  }
  return (await within(PROBE_MS, member.store.lastKnown.read(name)).catch(() => undefined))?.rows;
}
