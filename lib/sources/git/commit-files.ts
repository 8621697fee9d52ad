import { forkNumber } from "@/lib/model/forge";
import { isBranchName } from "@/lib/sources/names";
import type { Checkout, Wanted } from "@/lib/sources/source";
import { fetchBlobs } from "./blobs";
import type { Cache } from "./cache";
import { Checkouts, type StoredCheckout } from "./checkouts";
import { readCommits, type Commit } from "./commits";
import { missingBranch, missingCommit, missingRequest, notABranch, notACommit } from "./errors";
import { COMMIT_ID, type Fetcher, type GitCall } from "./fetcher";
import { normalPaths, selectFiles } from "./selection";

type Described = Pick<Commit, "commit" | "message">;

/** Goes from a branch or a commit to a sparse checkout, and fetches what that takes. */
export class CommitFiles {
  private readonly checkouts: Checkouts;

  /** `fetched` describes a commit that was fetched a while ago, with no run of Git. */
  constructor(
    private readonly fetcher: Fetcher,
    private readonly cache: Cache,
    private readonly fetched: (commit: string) => Described | undefined,
  ) {
    this.checkouts = new Checkouts(cache);
  }

  async checkOut(
    wanted: Wanted,
    paths: string[],
    options: { signal?: AbortSignal; remember?: (used: string[]) => Promise<void> },
    known: Described | undefined = this.fetched(wanted.commit ?? ""),
  ): Promise<Checkout & Described> {
    const { paths: held, ...found } = await this.stored(wanted, normalPaths(paths), known, options.signal);
    const widen = (more: string[]): Promise<Checkout> =>
      this.checkOut({ ...wanted, commit: found.commit }, [...held, ...more], options, found);
    return { ...found, sparse: { paths: held, widen, remember: options.remember } };
  }

  private async stored(
    wanted: Wanted,
    paths: string[],
    known: Described | undefined,
    signal?: AbortSignal,
  ): Promise<StoredCheckout> {
    const { branch, commit } = wanted;
    if (commit && !COMMIT_ID.test(commit)) throw notACommit(commit);
    if (!commit && branch !== undefined && !forkNumber(branch) && !isBranchName(branch)) throw notABranch(branch);
    const kept = commit ? await this.checkouts.find(commit.toLowerCase(), paths) : undefined;
    if (kept) return kept;
    let attempts = 0;
    return this.cache.use(async (scratch) => {
      const call = { scratch, signal };
      // If a known commit fails, the cache has lost it since.
      const trusted = attempts++ === 0 ? known : undefined;
      const id = trusted?.commit ?? (await this.resolve(wanted, call));
      const checkout = (await this.checkouts.find(id, paths)) ?? (await this.make(id, trusted, paths, call));
      await this.cache.remember([checkout.commit], scratch);
      return checkout;
    }, signal);
  }

  private async make(
    id: string,
    known: Described | undefined,
    paths: string[],
    call: GitCall,
  ): Promise<StoredCheckout> {
    const { fetcher, cache } = this;
    const describe = async (): Promise<Described> => {
      const found = known ?? this.fetched(id) ?? (await readCommits(cache.repository, [id], call.signal)).get(id);
      if (!found) throw new Error(`The commit ${id} is missing from the cache.`);
      return { commit: found.commit, message: found.message };
    };
    const [selection, described] = await Promise.all([
      selectFiles(cache.repository, id, paths, call.signal),
      describe(),
    ]);
    if (selection.missing.length > 0) await fetchBlobs(fetcher, cache, described.commit, selection.missing, call);
    return this.checkouts.make(id, paths, selection, described, call);
  }

  /** Fetches what is wanted, and gives the id of its commit or tag. */
  private async resolve({ branch, commit }: Wanted, call: GitCall): Promise<string> {
    const { fetcher, cache } = this;
    const fork = forkNumber(branch);
    // No branch leads to a fork's commits, so they are fetched through its request.
    const head = fork ? await fetcher.findRequest(fork, call) : undefined;
    if (fork && !commit && !head) throw missingRequest(cache.address, fork);
    const id = commit ? await fetcher.findCommit(commit, call) : (head ?? (await fetcher.findRef(branch, call)));
    if (id !== undefined) return id;
    throw commit
      ? missingCommit(cache.address, commit)
      : missingBranch(cache.address, branch ?? "HEAD", await fetcher.listRefs(["--heads", "--tags"], call));
  }
}
