import pLimit from "p-limit";
import type { Cluster, ListOptions } from "@/lib/kube/cluster";
import { hasStatus, statusOf } from "@/lib/kube/errors";
import type { KubeObject, ObjectType } from "@/lib/kube/object";
import { watch } from "@/lib/kube/watch";
import { isOffshootError, messageOf } from "@/lib/model/error";

export interface NodeContext {
  /** The node stops when this client's signal aborts. */
  cluster: Cluster;
  name: string;
  report?: (line: string) => void;
}

/** Brings one object a step further. It may give the time at which to be called again. */
type Reconcile<T> = (object: T) => Promise<number | undefined>;

const RETRY_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Holds the objects of one kind, and reconciles each when it changes: one call at a time, and again after a failure. */
export class Controller<T extends KubeObject = KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly busy = new Set<string>();
  private readonly limit = pLimit(16);
  private lastReported = "";

  constructor(
    private readonly context: NodeContext,
    private readonly reconcile: Reconcile<T>,
    private readonly forget?: (object: T) => void,
  ) {}

  get(namespace: string, name: string): T | undefined {
    return this.objects.get(`${namespace}/${name}`);
  }

  all(): T[] {
    return [...this.objects.values()];
  }

  /** Resolves once the objects are listed, and goes on until the node stops. */
  start(type: ObjectType, options: ListOptions = {}): Promise<void> {
    const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace ?? ""}/${metadata.name}`;
    this.context.cluster.signal?.addEventListener("abort", () => this.timers.forEach(clearTimeout));
    return new Promise((resolve, reject) => {
      void watch(this.context.cluster, type, options, {
        set: (object) => {
          delete object.metadata.managedFields;
          this.objects.set(keyOf(object), object as T);
          this.schedule(keyOf(object));
        },
        delete: (object) => this.remove(keyOf(object)),
        listed: (uids) => {
          for (const [key, { metadata }] of this.objects) if (!uids.has(metadata.uid ?? "")) this.remove(key);
          resolve();
        },
        health: (error) => error && reject(error),
      });
    });
  }

  private remove(key: string): void {
    const object = this.objects.get(key);
    if (object) this.forget?.(object);
    this.objects.delete(key);
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
  }

  private schedule(key: string): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    if (this.busy.has(key)) return;
    this.busy.add(key);
    void this.limit(() => this.work(key));
  }

  private async work(key: string): Promise<void> {
    const { signal } = this.context.cluster;
    const object = this.objects.get(key);
    const again = object && !signal?.aborted ? await this.reconcile(object).catch((e) => this.failed(e)) : undefined;
    this.busy.delete(key);
    if (signal?.aborted || !this.objects.has(key)) return;
    if (this.objects.get(key) !== object) return this.schedule(key);
    if (again === undefined || again === Infinity) return;
    const delay = Math.min(again - Date.now(), LONGEST_TIMER_MS);
    this.timers.set(
      key,
      setTimeout(() => this.schedule(key), Math.max(delay, 1)),
    );
  }

  private failed(error: unknown): number {
    // An object that changed or went, a namespace that is going, and an API server that is away are all usual.
    const usual = hasStatus(error, 403, 404, 409) || (isOffshootError(error) && !statusOf(error));
    const message = messageOf(error);
    if (!usual && !this.context.cluster.signal?.aborted && message !== this.lastReported) {
      this.context.report?.(`The simulated node will try again: ${(this.lastReported = message)}`);
    }
    return Date.now() + RETRY_MS;
  }
}
