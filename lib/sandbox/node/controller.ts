import type { Cluster, ListOptions } from "@/lib/kube/cluster";
import { hasStatus, statusOf } from "@/lib/kube/errors";
import type { KubeObject, ObjectType } from "@/lib/kube/object";
import { watch } from "@/lib/kube/watch";
import { isOffshootError, messageOf } from "@/lib/model/error";
import { WorkQueue } from "@/lib/model/work-queue";

export interface NodeContext {
  /** The node stops when this client's signal aborts. */
  cluster: Cluster;
  name: string;
  report?: (line: string) => void;
}

/** Brings one object a step further. It may give the time at which to be called again. */
type Reconcile<T> = (object: T) => Promise<number | undefined>;

const RETRY_MS = 1000;

/** Holds the objects of one kind, and reconciles each when it changes: one call at a time, and again after a failure. */
export class Controller<T extends KubeObject = KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly queue: WorkQueue;
  private lastReported = "";

  constructor(
    private readonly context: NodeContext,
    private readonly reconcile: Reconcile<T>,
    private readonly forget?: (object: T) => void,
  ) {
    this.queue = new WorkQueue((key: string) => this.work(key), {
      signal: context.cluster.signal,
      workers: 16,
      backoff: { firstMs: RETRY_MS, longestMs: RETRY_MS },
      onError: (error) => this.failed(error),
    });
  }

  get(namespace: string, name: string): T | undefined {
    return this.objects.get(`${namespace}/${name}`);
  }

  all(): T[] {
    return [...this.objects.values()];
  }

  /** Resolves once the objects are listed, and goes on until the node stops. */
  start(type: ObjectType, options: ListOptions = {}): Promise<void> {
    const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace ?? ""}/${metadata.name}`;
    return new Promise((resolve, reject) => {
      void watch(this.context.cluster, type, options, {
        set: (object) => {
          delete object.metadata.managedFields;
          this.objects.set(keyOf(object), object as T);
          this.queue.add(keyOf(object));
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
    this.queue.forget(key);
  }

  private async work(key: string): Promise<number | undefined> {
    const object = this.objects.get(key);
    const again = object && (await this.reconcile(object));
    return again === undefined ? undefined : again - Date.now();
  }

  private failed(error: unknown): void {
    // An object that changed or went, a namespace that is going, and an API server that is away are all usual.
    const usual = hasStatus(error, 403, 404, 409) || (isOffshootError(error) && !statusOf(error));
    const message = messageOf(error);
    if (!usual && message !== this.lastReported) {
      this.context.report?.(`The simulated node will try again: ${(this.lastReported = message)}`);
    }
  }
}
