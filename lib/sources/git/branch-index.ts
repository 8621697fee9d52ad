import type { Branch } from "@/lib/model/project";
import { within } from "@/lib/model/waiting";

const mostMatches = 100;
/** A search asks the remote again once the list is this old. Someone who finds nothing may have just pushed. */
const freshFor = { found: 2000, nothing: 250 };
/** How long a search waits for the remote before it answers from memory. It does not wait for a slow one. */
const REFRESH_WAIT_MS = 80;

/** A search that finds nothing waits this long for a fresh list, unless the list is too large to come quickly. */
const retryOnMiss = { milliseconds: 2500, mostBranches: 1000 };

/** How long after it began a first listing is waited for, by a search that has other repositories to show. */
const FIRST_LISTING_MS = 4000;

const searchable = (text: string): string => text.normalize("NFC").toLowerCase();

/** One remote's branches, in memory. */
export class BranchIndex {
  private entries: { branch: Branch; text: string }[] | undefined;
  /** With the time at which the remote was asked, so that a slow listing does not undo a newer checkout. */
  private tips = new Map<string, { commit: string; askedAt: number }>();
  private askedAt = -Infinity;
  private lastTook = 0;
  private running: Promise<void> | undefined;
  private queued: Promise<void> | undefined;

  /** `load` gives every branch, newest first. */
  constructor(private readonly load: () => Promise<Branch[]>) {}

  latestCommit(branch: string): string | undefined {
    return this.tips.get(branch)?.commit;
  }

  saw(branch: string, commit: string, askedAt: number): void {
    if (askedAt >= (this.tips.get(branch)?.askedAt ?? -Infinity)) this.tips.set(branch, { commit, askedAt });
  }

  /** A listing that is under way may have missed a push, so its callers share one more after it. */
  refresh(): Promise<void> {
    if (!this.running) return (this.running = this.read().finally(() => (this.running = undefined)));
    return (this.queued ??= this.running
      .catch(() => undefined)
      .then(() => {
        this.queued = undefined;
        return this.running ?? this.refresh();
      }));
  }

  /** Whether the branches are in memory. A remote that hangs holds up only the first callers. */
  async isListed(): Promise<boolean> {
    if (!this.entries) {
      const listing = this.running ?? this.refresh();
      await within(Math.max(0, this.askedAt + FIRST_LISTING_MS - performance.now()), listing);
    }
    return this.entries !== undefined;
  }

  async search(search: string, { waitsOnMiss = true } = {}): Promise<Branch[]> {
    if (!this.entries) {
      await (this.running ?? this.refresh());
      return this.matches(search);
    }
    const matches = this.matches(search);
    if (waitsOnMiss && matches.length === 0 && this.entries.length <= retryOnMiss.mostBranches) {
      const refreshed = this.refresh().catch(() => undefined);
      await within(retryOnMiss.milliseconds, refreshed);
      return this.matches(search);
    }
    if (this.running || performance.now() - this.askedAt < freshFor[matches.length > 0 ? "found" : "nothing"])
      return matches;
    // A remote that is down leaves the last list in use. Launching one of its branches reports the cause.
    const refreshed = this.refresh().catch(() => undefined);
    if (this.lastTook > REFRESH_WAIT_MS) return matches;
    await within(REFRESH_WAIT_MS, refreshed);
    return this.matches(search);
  }

  private matches(search: string): Branch[] {
    const wanted = searchable(search);
    const words = wanted.split(/\s+/);
    const isCommit = /^[0-9a-f]{7,40}$/.test(wanted);
    const found = (this.entries ?? []).filter(
      ({ text, branch }) =>
        words.every((word) => text.includes(word)) || (isCommit && branch.commit.startsWith(wanted)),
    );
    const exact = found.filter(({ branch }) => branch.name === search);
    return [...new Set([...exact, ...found.slice(0, mostMatches)])]
      .slice(0, mostMatches)
      .map(({ branch }) => ({ ...branch }));
  }

  private async read(): Promise<void> {
    const askedAt = (this.askedAt = performance.now());
    const branches = await this.load().finally(() => (this.lastTook = performance.now() - askedAt));
    this.entries = branches.map((branch) => ({ branch, text: searchable(branch.name) }));
    this.tips = new Map([...this.tips].filter(([, tip]) => tip.askedAt > askedAt));
    for (const { name, commit } of branches) this.saw(name, commit, askedAt);
  }
}
