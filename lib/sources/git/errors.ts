import { didYouMean } from "@/lib/manifests/suggest";
import { invalid, OffshootError } from "@/lib/model/error";

export function missingBranch(address: string, name: string, refs: { name: string }[]): OffshootError {
  const names = refs.map((ref) => ref.name);
  const bare = name.replace(/^(origin|refs\/(heads|tags))\//, "");
  return new OffshootError({
    class: "not-found",
    code: "missing-branch",
    message: `${address} has no branch or tag named "${name}".`,
    fix: `${didYouMean(bare, names)}Check the name, and that the branch was pushed and has not been deleted.`,
  });
}

export function missingRequest(address: string, number: number): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "missing-branch",
    message: `${address} has no merge request or pull request ${number}.`,
    fix: "Check the number, and that the request is in this repository.",
  });
}

export function missingCommit(address: string, commit: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "missing-commit",
    message: `${address} has no commit ${commit}.`,
    fix: "Check that it was pushed, and give its full id. Leave it out to take the branch's newest.",
  });
}

export function notACommit(commit: string): OffshootError {
  const fix = "Give 7 to 40 hexadecimal digits. Give a tag in the place of the branch.";
  return invalid("bad-commit", `${JSON.stringify(commit)} is not a commit's id.`, fix);
}

export function notABranch(branch: string): OffshootError {
  return invalid(
    "bad-branch",
    `${JSON.stringify(branch)} cannot be a branch's name.`,
    "Write it as `git branch` does. Git allows no spaces, two dots in a row, or any of ~ ^ : ? * [ \\.",
  );
}

export function cacheKeepsVanishing(): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "git-failed",
    message: "The commit's files were deleted from the cache while they were being read.",
    fix: "Try again, or set XDG_CACHE_HOME to a folder that nothing keeps emptying.",
  });
}
