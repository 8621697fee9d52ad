import { isCustom, traitsOf } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { itemsAt } from "@/lib/kube/path";
import { trim } from "@/lib/rollout/trim";
import type { RecordHead } from "@/lib/store/record";

export interface Held {
  uid: string;
  environment: string;
  /** The id of the record that applied it. What a controller made has none. */
  recordId: string | undefined;
  /** The trimmed object. As text it takes less memory, and most are seldom read. */
  json: string;
  /** A Job that ended and was removed, perhaps before anyone stored how it ended. */
  removed?: boolean;
}

type Unpacked = Pick<Held, "recordId"> & { object: KubeObject };

/** Offshoot watches these kinds, so a pod whose owner is of one and is not cached belongs to somebody else. */
const watchedMakers = new Set(["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController"]);

function hasEnded(job: KubeObject): boolean {
  return itemsAt(job, ["status", "conditions"]).some(
    ({ type, status }) => (type === "Complete" || type === "Failed") && status === "True",
  );
}

/** The round trip gives one flat string, where `stringify` alone gives a tree of its parts. */
function pack(object: KubeObject): string {
  return Buffer.from(JSON.stringify(object)).toString();
}

export function namespacesOf(head: RecordHead): string[] {
  return [...new Set([head.namespace, ...head.rollout.tracked.flatMap(({ namespace }) => namespace ?? [])])];
}

/** Trimmed objects, by the environment that their label names. */
export class ObjectCache {
  private readonly environments = new Map<string, Map<string, Held>>();
  private readonly byUid = new Map<string, Held>();

  constructor(private readonly changed: (environment: string) => void) {}

  put(object: KubeObject, previous: Held | undefined): Held {
    const { uid = "", labels = {} } = object.metadata;
    const environment = labels[labelKeys.environment] ?? "";
    const held: Held = { uid, environment, recordId: labels[labelKeys.id], json: pack(trim(object)) };
    if (previous && previous.environment !== environment) this.remove(previous);
    this.environments.set(environment, (this.environments.get(environment) ?? new Map<string, Held>()).set(uid, held));
    this.byUid.set(uid, held);
    this.changed(environment);
    return held;
  }

  remove(held: Held, last?: KubeObject): void {
    if (last && held.recordId && traitsOf(last).runsOnce && hasEnded(last)) {
      this.put({ ...last, metadata: { ...last.metadata, deletionTimestamp: undefined } }, held).removed = true;
    } else {
      this.forget(held);
      this.changed(held.environment);
    }
  }

  environmentOf(uid: string): string | undefined {
    return this.byUid.get(uid)?.environment;
  }

  /** Forgets removed Jobs, except those whose end is still to be stored. */
  sweep(environment: string, awaited: (uid: string) => boolean): void {
    for (const held of this.environments.get(environment)?.values() ?? []) {
      if (held.removed && !awaited(held.uid)) this.forget(held);
    }
  }

  /**
   * The objects of this record, and not those of a namesake from another control namespace or an earlier launch.
   * `readByName` were read by name. `blind` says that some kind cannot be watched, so an owner may be unknown.
   */
  of(head: RecordHead, readByName: readonly KubeObject[], blind: boolean): KubeObject[] {
    const all = new Map<string, Unpacked>();
    for (const { uid, recordId, json } of this.environments.get(head.name)?.values() ?? []) {
      all.set(uid, { recordId, object: JSON.parse(json) as KubeObject });
    }
    const namespaces = namespacesOf(head);
    // An operator makes workloads that Offshoot does not see.
    const lenient = blind || head.rollout.tracked.some(isCustom);
    const isOurs = ({ recordId, object }: Unpacked, depth: number): boolean => {
      if (recordId !== undefined) return recordId === head.id;
      if (!namespaces.includes(object.metadata.namespace ?? "")) return false;
      const maker = object.metadata.ownerReferences?.[0];
      if (!maker || readByName.some(({ metadata }) => metadata.uid === maker.uid)) return true;
      const held = all.get(maker.uid);
      return held ? depth < 5 && isOurs(held, depth + 1) : lenient || !watchedMakers.has(maker.kind);
    };
    return [...all.values()].filter((held) => isOurs(held, 0)).map(({ object }) => object);
  }

  private forget({ uid, environment }: Held): void {
    const all = this.environments.get(environment);
    all?.delete(uid);
    if (all?.size === 0) this.environments.delete(environment);
    this.byUid.delete(uid);
  }
}
