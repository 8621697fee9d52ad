import { isDeepStrictEqual } from "node:util";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Clock } from "@/lib/model/service";
import type { StreamEvent } from "@/lib/model/stream";
import type { EnvironmentState } from "@/lib/model/environment";

/** A reader that has left events untaken for this long has stopped reading. */
const STALL_MS = 30_000;
const MAX_PENDING = 10_000;

function subjectOf(event: StreamEvent): string {
  return event.type === "row" ? `row/${qualifiedName(event.environment)}` : event.type;
}

/** One reader's unsent events. Only the newest of each subject is kept, so it never grows with time. */
class Mailbox {
  private readonly pending = new Map<string, StreamEvent>();
  private waitingSince = 0;
  private closed = false;
  private wake: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly onClose: () => void,
  ) {}

  post(event: StreamEvent): void {
    const now = this.clock.now();
    if (this.pending.size === 0) this.waitingSince = now;
    if (now - this.waitingSince > STALL_MS || this.pending.size >= MAX_PENDING) return this.close();
    if (event.type === "snapshot") this.pending.clear();
    this.pending.set(subjectOf(event), event);
    this.wake?.();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.pending.clear();
    this.onClose();
    this.wake?.();
  }

  async *read(): AsyncGenerator<StreamEvent> {
    while (!this.closed) {
      for (const [subject, event] of this.pending) {
        this.pending.delete(subject);
        this.waitingSince = this.clock.now();
        yield event;
      }
      if (!this.closed) await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}

/** The open streams. A topic is an environment's name, or `undefined` for the list. */
export class Streams {
  private readonly readers = new Map<string | undefined, Set<Mailbox>>();

  constructor(private readonly clock: Clock) {}

  topics(): (string | undefined)[] {
    return [...this.readers.keys()];
  }

  publish(topic: string | undefined, event: StreamEvent): void {
    for (const mailbox of this.readers.get(topic) ?? []) mailbox.post(event);
  }

  /** It ends when `signal` aborts or the reader falls behind. `onEnd` is called then, even if nobody reads on. */
  async *open(
    topic: string | undefined,
    snapshot: StreamEvent,
    signal: AbortSignal,
    onEnd: () => void,
  ): AsyncGenerator<StreamEvent> {
    const readers = this.readers.get(topic) ?? new Set<Mailbox>();
    const close = (): void => mailbox.close();
    const mailbox = new Mailbox(this.clock, () => {
      signal.removeEventListener("abort", close);
      readers.delete(mailbox);
      if (readers.size === 0) this.readers.delete(topic);
      onEnd();
    });
    this.readers.set(topic, readers.add(mailbox));
    signal.addEventListener("abort", close);
    try {
      mailbox.post(snapshot);
      if (!signal.aborted) yield* mailbox.read();
    } finally {
      close();
    }
  }

  close(): void {
    for (const readers of this.readers.values()) for (const mailbox of readers) mailbox.close();
  }
}

/** How many subscribers each environment has, and the state that they were last sent. */
export class Subscribers {
  private readonly watched = new Map<string, { count: number; shown?: EnvironmentState }>();

  /** `changed` is called when an environment gains its first watcher or loses its last. */
  constructor(private readonly changed: (name: string) => void) {}

  has(name: string): boolean {
    return this.watched.has(name);
  }

  names(): string[] {
    return [...this.watched.keys()];
  }

  /** Returns the function that leaves. */
  join(name: string): () => void {
    const watchers = this.watched.get(name) ?? { count: 0 };
    this.watched.set(name, watchers);
    if (watchers.count++ === 0) this.changed(name);
    return () => {
      if (--watchers.count > 0) return;
      this.watched.delete(name);
      this.changed(name);
    };
  }

  /** Returns true if the environment has subscribers and this state differs from the last that they got. */
  show(state: EnvironmentState): boolean {
    const watchers = this.watched.get(state.name);
    if (!watchers || isDeepStrictEqual(watchers.shown, state)) return false;
    watchers.shown = state;
    return true;
  }
}
