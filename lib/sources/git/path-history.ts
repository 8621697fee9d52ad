import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { git, withoutUserConfig } from "./command";

const MOST_KEPT = 20_000;

/** Finds the newest commit that touched some paths, as `git log -1 HEAD -- PATHS` does. That takes no file's contents. */
export class PathHistory {
  /** Empty where no commit touched them. */
  private readonly found = new LRUCache<string, string>({ max: MOST_KEPT });
  private readonly later = pLimit(1);
  private readonly queued = new Set<string>();

  constructor(private readonly repository: string) {}

  /** The answer of an earlier `find`, with no I/O. */
  peek(head: string, paths: string[]): string | undefined {
    return this.found.get(JSON.stringify([head, paths]));
  }

  /** Has the answer ready for a later `peek`, one search at a time. */
  findLater(head: string, paths: string[]): void {
    const key = JSON.stringify([head, paths]);
    if (this.queued.has(key)) return;
    this.queued.add(key);
    void this.later(() => this.find(head, paths))
      .catch(() => undefined)
      .finally(() => this.queued.delete(key));
  }

  /** `head` is a commit that the cache has. */
  async find(head: string, paths: string[], signal?: AbortSignal): Promise<string | undefined> {
    const options = { signal, env: withoutUserConfig };
    const commit =
      this.peek(head, paths) ??
      (await git(this.repository, ["rev-list", "-1", head, "--", ...paths], options)).stdout.trim();
    this.found.set(JSON.stringify([head, paths]), commit);
    return commit || undefined;
  }
}
