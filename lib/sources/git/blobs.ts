import type { Cache } from "./cache";
import { GitFailure } from "./command";
import { missingCommit } from "./errors";
import type { Fetcher, GitCall } from "./fetcher";
import { refsLeadTo } from "./request-commits";

/** Fetches some of a commit's blobs, in one request. It throws unless they came. */
export async function fetchBlobs(
  fetcher: Fetcher,
  cache: Cache,
  commit: string,
  ids: string[],
  call: GitCall,
): Promise<void> {
  // Told of the commits that are here, the remote would take their files to be here too.
  if (await fetcher.fetch(ids, call, ["fetch.negotiationAlgorithm=noop"])) return;
  const isThere =
    (await fetcher.listRefs([], call)).some((ref) => ref.commit === commit) ||
    (await refsLeadTo(fetcher, await fetcher.listRefs(["--heads", "--tags"], call), commit, call));
  if (!isThere) throw missingCommit(cache.address, commit);
  // The remote leaves blobs out and then will not give them. The cache tries again after a GitFailure.
  await cache.stopFiltering();
  throw new GitFailure("The remote does not give single files.");
}
