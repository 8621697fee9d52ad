import { git, GitFailure, withoutUserConfig } from "./command";
import type { GitCall, Fetcher } from "./fetcher";

/** A forge keeps the head of every request that it ever had, and only the newest are worth fetching. */
const mostRequests = 1000;

/** Whether a commit is in the history of any of these refs of the remote. */
export async function refsLeadTo(
  fetcher: Fetcher,
  refs: { commit: string }[],
  commit: string,
  call: GitCall,
): Promise<boolean> {
  const tips = [...new Set(refs.map((ref) => ref.commit))];
  if (tips.length === 0 || tips.includes(commit)) return tips.length > 0;
  await fetcher.findCommit(commit, call);
  if (!(await fetcher.fetch(tips, call))) throw new GitFailure("A branch was rewritten while it was fetched.");
  const input = [commit, ...tips.map((tip) => `^${tip}`), ""].join("\n");
  const options = { input, signal: call.signal, env: withoutUserConfig };
  return (await git(fetcher.repository, ["rev-list", "-n1", "--stdin"], options)).stdout === "";
}

/** Whether a commit is in a request, and on none of the remote's own branches and tags. */
export async function isOnlyInRequest(fetcher: Fetcher, commit: string, call: GitCall): Promise<boolean> {
  const leadToIt = (refs: { commit: string }[]): Promise<boolean> => refsLeadTo(fetcher, refs, commit, call);
  const requests = (await fetcher.listRefs([], call, ["refs/merge-requests/*/head", "refs/pull/*/head"]))
    .sort((a, b) => parseInt(b.name) - parseInt(a.name))
    .slice(0, mostRequests);
  if (requests.length === 0 || (await leadToIt(await fetcher.listRefs(["--heads"], call)))) return false;
  return (await leadToIt(requests)) && !(await leadToIt(await fetcher.listRefs(["--tags"], call)));
}
