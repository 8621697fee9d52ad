import { commitLists, countCommits, describeMove } from "./commit-words";
import type { CommitRange, ListedCommit } from "./commits";
import { count, shortCommit } from "./text";

/** A branch decides this text. In a code span on one line it can be no markup, mention or quick action. */
export function markdownLiteral(text: string): string {
  const flat = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").replaceAll("`", "'");
  return `\`${flat.trim().slice(0, 600) || " "}\``;
}

export function markdownLink(words: string, address: string | null | undefined): string[] {
  if (!address || !URL.canParse(address)) return [];
  const escaped = new URL(address).href.replace(/[()<>`\\ "]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return [`[${words}](${escaped})`];
}

function line({ commit, subject, author, url }: ListedCommit, isRemoved: boolean): string {
  const id = markdownLiteral(shortCommit(commit));
  const [linked = id] = markdownLink(id, url);
  return `- ${isRemoved ? "Removed: " : ""}${linked} ${markdownLiteral(subject)} by ${markdownLiteral(author)}`;
}

function block(range: CommitRange, most: number): string {
  const heading = [`**${countCommits(range, markdownLiteral)}**`, describeMove(range, markdownLiteral)];
  const lines = commitLists(range, most).flatMap(({ items, isRemoved, more }) => [
    ...items.map((item) => line(item, isRemoved)),
    ...(more ? [`- ${more}`] : []),
  ]);
  return [heading.filter(Boolean).join(" · "), lines.join("\n")].filter(Boolean).join("\n\n");
}

/** Each list is cut as far as it takes to fit in this many characters. */
export function commitsMarkdown(ranges: CommitRange[], room: number): string {
  for (const most of [Infinity, 10, 5, 2, 1]) {
    const text = ranges.map((range) => block(range, most)).join("\n\n");
    if (text.length <= room) return text;
  }
  return `The commits of ${count(ranges.length, "component")} do not fit here.`;
}
