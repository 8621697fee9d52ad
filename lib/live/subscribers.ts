import { isDeepStrictEqual } from "node:util";
import type { EnvironmentState } from "@/lib/model/environment";

/** Who is looking at which environment, and what they were last shown. */
export class Subscribers {
  private readonly watched = new Map<string, { count: number; shown?: EnvironmentState }>();

  /** `changed` is called when an environment gains its first watcher or loses its last. */
  constructor(private readonly changed: (name: string) => void) {}

  has(name: string): boolean {
    return this.watched.has(name);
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
