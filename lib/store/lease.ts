import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { marks } from "@/lib/kube/marks";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { recordName } from "./record";

const RENEW_MS = 2000;
/** The holder stops writing well before anybody may take its Lease. */
const GIVE_UP_MS = 10_000;
const EXPIRY_MS = 13_000;
const POLL_MS = 150;

export interface Lock {
  /** Aborts when the Lease can no longer be renewed. */
  signal: AbortSignal;
  release(): Promise<void>;
}

export function leaseRef(namespace: string, environment: string): ObjectRef {
  return { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace, name: recordName(environment) };
}

function holderOf(lease: KubeObject | undefined): string | undefined {
  return textAt(lease, ["spec", "holderIdentity"]);
}

/** By this machine's clock, so good enough for a status but not for taking the Lease. */
export function looksHeld(lease: KubeObject | undefined): boolean {
  return Date.now() - Date.parse(textAt(lease, ["spec", "renewTime"]) ?? "") < EXPIRY_MS;
}

function renewed(lease: KubeObject, holderIdentity: string): KubeObject {
  const renewTime = new Date().toISOString().replace("Z", "000Z");
  return { ...lease, spec: { holderIdentity, leaseDurationSeconds: EXPIRY_MS / 1000, renewTime } };
}

/** A Lease has expired when we have watched it stand still, which needs no agreement between clocks. */
async function take(
  cluster: Cluster,
  blank: KubeObject,
  holder: string,
  onWait: (holder: string) => void,
): Promise<KubeObject> {
  let seen: { version?: string; holder?: string; since: number } | undefined;
  for (let current: KubeObject | undefined; ; current = await cluster.get(refOf(blank))) {
    if (!current) {
      const created = await cluster.create(renewed(blank, holder)).catch(unless(409));
      if (created) return created;
      continue;
    }
    if (holderOf(current) === holder) return current;
    if (!seen || seen.version !== current.metadata.resourceVersion) {
      if (seen?.holder !== holderOf(current)) onWait(holderOf(current)?.replace(/ \w+$/, "") ?? "someone");
      seen = { version: current.metadata.resourceVersion, holder: holderOf(current), since: performance.now() };
    } else if (performance.now() - seen.since > EXPIRY_MS) {
      const taken = await cluster.update(renewed(current, holder)).catch(unless(404, 409));
      if (taken) return taken;
    }
    await sleep(POLL_MS, undefined, { signal: cluster.signal });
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
  const labels = { [marks.holds]: "lease", [marks.recordOf]: target.environment };
  const holder = `${target.actor} ${randomBytes(6).toString("hex")}`;
  let lease = await take(cluster, { apiVersion, kind, metadata: { ...metadata, labels } }, holder, onWait);

  const losing = new AbortController();
  const lose = (): void => losing.abort(lost(target.environment));
  let deadline = setTimeout(lose, GIVE_UP_MS);
  let released = false;

  async function renew(): Promise<void> {
    const sent = performance.now();
    try {
      lease = await cluster.briefly().update(renewed(lease, holder));
      clearTimeout(deadline);
      if (!released) deadline = setTimeout(lose, GIVE_UP_MS - (performance.now() - sent));
    } catch (error) {
      if (!hasStatus(error, 404, 409)) return;
      // A renewal whose answer was lost also shows as a conflict.
      const current = await cluster.briefly().get(refOf(lease));
      if (current && holderOf(current) === holder) lease = current;
      else lose();
    }
  }

  let renewing: Promise<void> | undefined;
  const timer = setInterval(() => {
    if (losing.signal.aborted) return;
    // A renewal that fails is tried again, until the deadline ends the operation.
    renewing ??= renew()
      .catch(() => undefined)
      .finally(() => (renewing = undefined));
  }, RENEW_MS);

  return {
    signal: losing.signal,
    async release(): Promise<void> {
      released = true;
      clearInterval(timer);
      await renewing;
      clearTimeout(deadline);
      const { uid = "", resourceVersion } = lease.metadata;
      // One that cannot be deleted expires by itself.
      await cluster
        .briefly()
        .delete(refOf(lease), { uid, resourceVersion })
        .catch(() => undefined);
    },
  };
}
