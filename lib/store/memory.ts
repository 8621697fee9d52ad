import { LRUCache } from "lru-cache";
import type { Cluster } from "@/lib/kube/cluster";
import { isMap, type KubeObject } from "@/lib/kube/object";
import type { ObjectRef } from "@/lib/model/plan";

/** In characters of content. */
const SIZE = 16 << 20;
/** What an object's metadata counts as. With it, the records and revisions of at most 2,000 environments are kept. */
const OVERHEAD = 4000;

/** `stored` is undefined if there was no such object. */
interface Remembered {
  stored: KubeObject | undefined;
}

function sizeOf({ stored }: Remembered): number {
  const texts = [stored?.data, stored?.binaryData].filter(isMap).flatMap(Object.values);
  return texts.reduce((size: number, text) => size + String(text).length, OVERHEAD);
}

/**
 * Objects of the control namespace, by name, as this process last read or wrote them. They are only guesses: a
 * compare-and-swap or a `Snapshot` finds out whether they still hold.
 */
export class Memory {
  private readonly objects = new LRUCache<string, Remembered>({ maxSize: SIZE, sizeCalculation: sizeOf });

  recall(name: string): Remembered | undefined {
    return this.objects.get(name);
  }

  note(name: string, stored: KubeObject | undefined): void {
    // They are a quarter of a small object, and a write without them leaves them as they are.
    const metadata = stored && { ...stored.metadata, managedFields: undefined };
    this.objects.set(name, { stored: metadata && { ...stored, metadata } });
  }

  async read(cluster: Cluster, ref: ObjectRef): Promise<KubeObject | undefined> {
    const before = this.objects.peek(ref.name);
    const stored = await cluster.get(ref);
    // A write that was answered meanwhile may be newer.
    if (this.objects.peek(ref.name) === before) this.note(ref.name, stored);
    return stored;
  }
}

/** The records and revisions that one plan reads. Each is read once, and not before `source` is there to ask. */
export class Snapshot {
  private readonly reads = new Map<string, Promise<KubeObject | undefined>>();
  private readonly checks: Promise<void>[] = [];

  /** Until `refuted` aborts, what is remembered is given at once. It is aborted if the cluster has anything else. */
  constructor(
    private readonly memory: Memory,
    private readonly source: Promise<Cluster>,
    private readonly refuted: AbortController,
  ) {}

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    const read = this.reads.get(ref.name) ?? this.source.then((cluster) => this.memory.read(cluster, ref));
    this.reads.set(ref.name, read);
    const guess = this.refuted.signal.aborted ? undefined : this.memory.recall(ref.name)?.stored;
    if (!guess) return read;
    const { uid, resourceVersion } = guess.metadata;
    const check = (stored?: KubeObject): void => {
      if (stored?.metadata.uid !== uid || stored?.metadata.resourceVersion !== resourceVersion) this.refuted.abort();
    };
    this.checks.push(read.then(check, () => check()));
    return guess;
  }

  /** Resolves when each guess so far has been compared with the cluster. */
  async checked(): Promise<void> {
    await Promise.all(this.checks);
  }
}
