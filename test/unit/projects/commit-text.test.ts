import { expect, test } from "vitest";
import { printCommits } from "@/lib/cli/print/commits";
import { escapeControls } from "@/lib/cli/print/escape";
import { styleFor } from "@/lib/cli/print/style";
import { commitLinker } from "@/lib/config/commit-link";
import type { CommitRange } from "@/lib/model/commits";
import { commitsMarkdown } from "@/lib/model/markdown";

const [from, to] = ["a".repeat(40), "b".repeat(40)];

function range(subject: string, { listed = 1, total = listed, ...rest }: any = {}): CommitRange {
  const items = Array(listed).fill({ commit: to, subject, author: "@developer", url: "https://example.com/a)b" });
  return { from, to, move: "forward", added: { items, total }, removed: { items: [], total: 0 }, ...rest };
}

test.each([
  ["https://gitlab.com/acme/team/web.git", undefined, "https://gitlab.com/acme/team/web/-/commit/1"],
  ["git@github.com:acme/web.git", undefined, "https://github.com/acme/web/commit/1"],
  ["ssh://git@ssh.github.com:443/acme/web.git", undefined, "https://github.com/acme/web/commit/1"],
  ["ssh://git@git.example.com:2222/acme/web", "gitlab", "https://git.example.com/acme/web/-/commit/1"],
  ["http://gitlab.example.com:3000/acme/web/", "gitea", "http://gitlab.example.com:3000/acme/web/commit/1"],
  ["https://me:secret@example.com/acme/web.git?token=secret", "git", "https://example.com/acme/web/commit/1"],
  ["/srv/git/web", undefined, null],
  ["file:///srv/git/web", undefined, null],
] as const)("a commit of %s links to its page, with no credentials", (git, type, page) => {
  expect(commitLinker(git, type && { type })("1")).toBe(page);
});

test("in Markdown a commit's words can be no markup, mention or quick action", () => {
  const branches = { from: "@all", to: "<b>" };
  const text = commitsMarkdown([range("`@all` [x](y)\r/close", { move: "other-branch", branches })], 1000);
  expect(text.split("\n")).toEqual([
    "**1 commit** · Changes from `@all` to `<b>`.",
    "",
    "- [`bbbbbbb`](https://example.com/a%29b) `'@all' [x](y) /close` by `@developer`",
  ]);
});

test("lists are cut to fit in a comment, and say how many more there are", () => {
  const ranges = ["web", "api"].map((component) => range("x".repeat(300), { component, listed: 20, total: 1500 }));
  const text = commitsMarkdown(ranges, 5000);
  expect(text.length).toBeLessThanOrEqual(5000);
  expect(text).toContain("**1,500 commits in `api`**");
  expect(text.match(/- and 1,495 more/g)).toHaveLength(2);
});

test("a terminal gets ten commits, whose escapes are spelt out", () => {
  const shown = escapeControls([range("\x1b[2Jgone", { listed: 20, total: 25, move: "force-push" })]);
  const lines = printCommits(shown, styleFor({ isTTY: true, columns: 80 }, { NO_COLOR: "1" }));
  expect(lines.slice(0, 3)).toEqual([
    "25 commits",
    "  Force push: aaaaaaa is no longer on the branch.",
    "  + bbbbbbb  \\x1b[2Jgone  @developer  https://example.com/a)b",
  ]);
  expect(lines.slice(12)).toEqual(["  … and 15 more"]);
});
