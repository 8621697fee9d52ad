import { commitLists, countCommits, describeMove } from "@/lib/model/commit-words";
import type { CommitRange } from "@/lib/model/commits";
import { shortCommit } from "@/lib/model/text";
import { clip, indent, wrap, type Style } from "./style";
import { fittedRows } from "./table";

/** A terminal gets this many commits of each list, and a pipe all that are known. */
const UNFOLDED = 10;

function printRange(range: CommitRange, style: Style): string[] {
  const move = describeMove(range);
  const narrower = { ...style, width: style.width - 2 };
  const lines = commitLists(range, style.folds ? UNFOLDED : Infinity).flatMap(({ items, isRemoved, more }) => {
    const rows = items.map(({ commit, subject, author, url }) => [
      (isRemoved ? style.red : style.green)(`${isRemoved ? "-" : "+"} ${shortCommit(commit)}`),
      clip(subject.replaceAll("\t", " "), 100),
      style.dim(clip(author, 40)),
      style.dim(url ?? ""),
    ]);
    return [...fittedRows(rows, narrower, { dispensable: [3] }).flat(), ...(more ? [style.dim(`… ${more}`)] : [])];
  });
  return [
    style.bold(countCommits(range)),
    ...indent([...(move ? wrap(move, style, 2).map(style.yellow) : []), ...lines]),
  ];
}

export function printCommits(ranges: CommitRange[] | undefined, style: Style): string[] {
  return ranges?.flatMap((range) => printRange(range, style)) ?? [];
}
