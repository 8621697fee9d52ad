"use client";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { ExternalLink } from "@/components/ui/external-link";
import { Tag } from "@/components/ui/tag";
import { commitLists, countCommits, describeMove } from "@/lib/model/commit-words";
import type { CommitRange, ListedCommit } from "@/lib/model/commits";
import { shortCommit } from "@/lib/model/text";

/** More commits than this start folded, so that a preview's deletions stay in sight. */
const OPEN_UP_TO = 6;

function Commit({ item, isRemoved }: { item: ListedCommit; isRemoved: boolean }): ReactNode {
  const { commit, subject, author, url } = item;
  return (
    <li className="flex gap-x-3 leading-6">
      <code title={commit} className="shrink-0 text-xs leading-6 text-muted">
        <ExternalLink href={url ?? undefined} className="link block">
          {shortCommit(commit)}
        </ExternalLink>
      </code>{" "}
      <p className="min-w-0 wrap-anywhere">
        {isRemoved && <Tag className="mr-2">removed</Tag>}{" "}
        <bdi className={clsx("mr-2", isRemoved && "text-muted")}>{subject}</bdi>{" "}
        <bdi className="inline-block text-xs text-muted">{author}</bdi>
      </p>
    </li>
  );
}

function Range({ range, opens }: { range: CommitRange; opens: boolean }): ReactNode {
  const [open, setOpen] = useState(opens);
  const lists = commitLists(range);
  const move = describeMove(range);
  const heading = "flex w-full items-start gap-2 py-0.5 text-left leading-6";
  const title = (
    <>
      <ChevronRight className={clsx("mt-[5px] text-muted", open && "rotate-90", lists.length === 0 && "invisible")} />
      <span className="flex min-w-0 flex-1 gap-x-3 max-sm:flex-col">
        <span className="shrink-0 font-medium wrap-anywhere">{countCommits(range)}</span>{" "}
        {move ? (
          <span className={clsx("wrap-anywhere", range.move === "force-push" ? "text-warn" : "text-muted")}>
            {move}
          </span>
        ) : (
          !open && (
            <span className="truncate text-muted">{range.added?.items.map(({ subject }) => subject).join(" · ")}</span>
          )
        )}
      </span>
    </>
  );
  if (lists.length === 0) return <p className={heading}>{title}</p>;
  return (
    <div>
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)} className={clsx(heading, "rounded-sm")}>
        {title}
      </button>
      {open &&
        lists.map(({ items, isRemoved, more }) => (
          <ul key={String(isRemoved)} className="pl-5.5">
            {items.map((item) => (
              <Commit key={item.commit} item={item} isRemoved={isRemoved} />
            ))}
            {more && <li className="leading-6 text-muted">… {more}</li>}
          </ul>
        ))}
    </div>
  );
}

/** The commits that a deploy brings and takes away, by component. */
export function CommitRanges({ ranges, folded = false }: { ranges: CommitRange[]; folded?: boolean }): ReactNode {
  const total = ranges.reduce((sum, { added, removed }) => sum + (added?.total ?? 0) + (removed?.total ?? 0), 0);
  return ranges.map((range) => (
    <Range key={range.component ?? ""} range={range} opens={!folded && total <= OPEN_UP_TO} />
  ));
}
