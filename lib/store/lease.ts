import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { acquireLocalLock, releaseEnded } from "./local-lock";
import { recordName } from "./record";

const RENEW_MS = 2000;
/** The holder stops writing well before anybody may take its Lease. */
const GIVE_UP_MS = 10_000;
const EXPIRY_MS = 13_000;
const POLL_MS = { first: 150, longest: 600 };

export interface Lock {
  /** Aborts when the Lease can no longer be renewed. */
  signal: AbortSignal;
  /** Aborts `signal` at once if that is overdue. A process that was paused may come to a write before its timers. */
  fence(): void;
  release(): Promise<void>;
}

export const LEASE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };

function leaseRef(namespace: string, environment: string): ObjectRef {
  return { ...LEASE, namespace, name: recordName(environment) };
}

function holderOf(lease: KubeObject | undefined): string | undefined {
  return textAt(lease, ["spec", "holderIdentity"]);
}

function renewTimeOf(lease: KubeObject | undefined): number {
  return Date.parse(textAt(lease, ["spec", "renewTime"]) ?? "");
}

/** Whether a Lease is held, by this machine's clock. That will do for a status, but not for taking the Lease. */
export function looksHeld(lease: KubeObject | undefined): boolean {
  if (lease) standsStillFor(lease);
  return Date.now() - renewTimeOf(lease) < EXPIRY_MS;
}

export async function isLeaseHeld(cluster: Cluster, namespace: string, environment: string): Promise<boolean> {
  const ref = leaseRef(namespace, environment);
  await releaseEnded(cluster, `${namespace}/${ref.name}`);
  return looksHeld(await cluster.get(ref));
}

function renewed(lease: KubeObject, holderIdentity: string): KubeObject {
  const renewTime = new Date().toISOString().replace("Z", "000Z");
  return { ...lease, spec: { holderIdentity, leaseDurationSeconds: EXPIRY_MS / 1000, renewTime } };
}

/** When this process first saw each version of a Lease, so that every read counts towards its expiry. */
const firstSeen = new LRUCache<string, number>({ max: 2000 });

/** A Lease has expired when we have watched it stand still, which needs no agreement between clocks. */
function standsStillFor({ metadata }: KubeObject): number {
  const version = `${metadata.uid}/${metadata.resourceVersion}`;
  const since = firstSeen.get(version) ?? performance.now();
  firstSeen.set(version, since);
  return performance.now() - since;
}

/** Measures elapsed time on two clocks, since the monotonic one stops while a machine is suspended. */
function stopwatch(): () => number {
  const [monotonic, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - monotonic, Date.now() - wall);
}

/** Gives the Lease, and the time since the request that took it was sent. */
async function take(
  cluster: Cluster,
  blank: KubeObject,
  holder: string,
  onWait: (holder: string) => void,
): Promise<{ lease: KubeObject; age: () => number }> {
  // Discovery and a first connection must not count against the time that the Lease gives.
  await cluster.path(refOf(blank));
  let awaited: string | undefined;
  let age = stopwatch();
  let pause = POLL_MS.first;
  for (let current: KubeObject | undefined; ; current = await cluster.get(refOf(blank))) {
    // The answer to our own write was lost.
    if (current && holderOf(current) === holder) return { lease: current, age };
    if (!current || standsStillFor(current) > EXPIRY_MS) {
      age = stopwatch();
      const lease = await (current
        ? cluster.update(renewed(current, holder)).catch(unless(404, 409))
        : cluster.create(renewed(blank, holder)).catch(unless(409)));
      if (lease) return { lease, age };
      continue;
    }
    const other = holderOf(current) ?? "someone";
    if (other !== awaited) onWait((awaited = other).replace(/ \w+$/, ""));
    await sleep(pause, undefined, { signal: cluster.signal });
    pause = Math.min(pause * 1.2, POLL_MS.longest);
  }
}

function lost(environment: string): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "lease-lost",
    message: `The lock on ${environment} could not be renewed, so this operation stopped writing.`,
    fix: "Check the connection to the cluster, then do the same again.",
  });
}

/** Waits for the environment's Lease, and keeps it renewed until it is released. */
export async function acquireLease(
  cluster: Cluster,
  target: { namespace: string; environment: string; actor: string },
  onWait: (holder: string) => void,
): Promise<Lock> {
  const { apiVersion, kind, ...metadata } = leaseRef(target.namespace, target.environment);
  const labels = { [labelKeys.holds]: "lease", [labelKeys.recordOf]: target.environment };
  const holder = `${target.actor} ${randomBytes(6).toString("hex")}`;
  const local = await acquireLocalLock(cluster, `${metadata.namespace}/${metadata.name}`, target.actor, onWait);
  const { leave } = local;
  const blank = { apiVersion, kind, metadata: { ...metadata, labels } };
  let { lease, age } = await take(cluster, blank, holder, onWait).catch((error: unknown) => {
    leave();
    throw error;
  });

  const losing = new AbortController();
  const lose = (): void => losing.abort(lost(target.environment));
  losing.signal.addEventListener("abort", leave);
  let deadline = setTimeout(lose, GIVE_UP_MS - age());

  async function renew(): Promise<void> {
    const sent = stopwatch();
    const wanted = renewed(lease, holder);
    const current =
      (await cluster.briefly().update(wanted).catch(unless(404, 409))) ??
      // A renewal whose answer was lost also shows as a conflict.
      (await cluster.briefly().get(refOf(lease)));
    if (!current || holderOf(current) !== holder) return lose();
    lease = current;
    if (renewTimeOf(current) !== renewTimeOf(wanted)) return;
    age = sent;
    clearTimeout(deadline);
    if (!local.isLeaving) deadline = setTimeout(lose, GIVE_UP_MS - age());
  }

  let renewing: Promise<void> | undefined;
  const timer = setInterval(() => {
    if (losing.signal.aborted) return;
    // A renewal that fails is tried again, until the deadline ends the operation.
    renewing ??= renew()
      .catch(() => undefined)
      .finally(() => (renewing = undefined));
  }, RENEW_MS);

  async function remove(): Promise<void> {
    const brief = cluster.briefly();
    const drop = ({ metadata: { uid = "", resourceVersion } }: KubeObject): Promise<void> =>
      brief.delete(refOf(lease), { uid, resourceVersion });
    try {
      await drop(lease);
    } catch (error) {
      // The answer to the last renewal may have been lost.
      const current = hasStatus(error, 409) ? await brief.get(refOf(lease)) : undefined;
      if (current && holderOf(current) === holder) await drop(current);
    }
  }

  return {
    signal: losing.signal,
    fence: () => void (age() > GIVE_UP_MS && lose()),
    async release(): Promise<void> {
      local.isLeaving = true;
      clearInterval(timer);
      await renewing;
      clearTimeout(deadline);
      // One that cannot be deleted expires by itself.
      await remove().catch(() => undefined);
      leave();
    },
  };
}
