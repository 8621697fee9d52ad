import type { CommitList, CommitRange } from "./commits";
import { count, shortCommit } from "./text";

/** What is out of the ordinary about a range. `quote` is given each branch's name. */
export function describeMove(range: CommitRange, quote: (name: string) => string = String): string | undefined {
  const { move, branches, added } = range;
  const [from, to] = [shortCommit(range.from), shortCommit(range.to)];
  const said = {
    forward: undefined,
    "force-push": `Force push: ${from} is no longer on the branch.`,
    back: `Goes back from ${from} to ${to}.`,
    rollback: `Rollback from ${from} to ${to}.`,
    "other-branch": `Changes from ${quote(branches?.from ?? from)} to ${quote(branches?.to ?? to)}.`,
    unknown: `Changes from ${from} to ${to}.`,
  }[move];
  return added ? said : `${said} The commits between them are not known.`;
}

/** Such as "3 commits in web", or "1 commit added and 2 removed". */
export function countCommits(
  { component, added, removed }: CommitRange,
  quote: (name: string) => string = String,
): string {
  const [gained, lost] = [added?.total ?? 0, removed?.total ?? 0];
  const amount =
    lost === 0
      ? gained === 0
        ? "Another commit"
        : count(gained, "commit")
      : gained === 0
        ? `${count(lost, "commit")} removed`
        : `${count(gained, "commit")} added and ${lost.toLocaleString("en")} removed`;
  return component ? `${amount} in ${quote(component)}` : amount;
}

/** A range's lists, each cut to `most` commits, with a word on the rest. */
export function commitLists(
  { added, removed }: CommitRange,
  most: number = Infinity,
): { isRemoved: boolean; items: CommitList["items"]; more?: string }[] {
  return [added, removed].flatMap((list, index) => {
    if (!list?.total) return [];
    const items = list.items.slice(0, most);
    const rest = list.total - items.length;
    const more = rest > 0 ? `and ${rest.toLocaleString("en")} more${index === 1 ? " removed" : ""}` : undefined;
    return { isRemoved: index === 1, items, more };
  });
}
