import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { linkOf } from "@/lib/cli/addresses";
import type { Environment, Status } from "@/lib/model/environment";
import { standingHold } from "@/lib/model/held";
import type { BranchList } from "@/lib/model/project";
import { shortCommit } from "@/lib/model/text";
import { commitCell } from "./components";
import { clip, type Style, relativeTime } from "./style";
import { branchCell, headedRows, headedTable } from "./table";

const appearances: Record<Status, { mark: string; colour: "green" | "red" | "cyan" | "yellow" | "dim" }> = {
  ready: { mark: "✓", colour: "green" },
  failed: { mark: "✕", colour: "red" },
  deploying: { mark: "●", colour: "cyan" },
  waiting: { mark: "●", colour: "yellow" },
  sleeping: { mark: "○", colour: "dim" },
  deleting: { mark: "●", colour: "yellow" },
  deleted: { mark: "○", colour: "dim" },
};

export function statusLabel(status: Status, style: Style): string {
  return style[appearances[status].colour](`${appearances[status].mark} ${status}`);
}

export function pairs(map: Record<string, string>, separator: string): string {
  return Object.entries(map)
    .map(([key, value]) => `${key}=${value}`)
    .join(separator);
}

export function isBehind({ commit, latestCommit, components }: Environment): boolean {
  if (components?.some((each) => each.latestCommit && each.latestCommit !== each.commit)) return true;
  return commit !== null && latestCommit !== null && !latestCommit.startsWith(commit);
}

function expiresCell(item: Environment): string {
  if (!item.managed) return "unmanaged";
  const hold = standingHold(item, Date.now());
  if (hold) return `held by ${hold.by}`;
  if (item.pin) return "pinned";
  if (item.removesAt) return `expired, goes ${relativeTime(item.removesAt)}`;
  return item.expiresAt ? relativeTime(item.expiresAt) : "";
}

/** The columns that a narrow terminal does without. */
const firstToGo = ["OWNER", "OPENED", "DEPLOYED", "EXPIRES", "COMMIT", "BRANCH"];

/** On a terminal a cause goes under its row. Elsewhere each environment is one line, for grep and awk. */
export function printEnvironments(items: Environment[], style: Style, wide: boolean): string[] {
  const onTerminal = Number.isFinite(style.width);
  const all = wide || !onTerminal;
  const rows = items.map((item) => [
    item.name,
    item.cluster ?? "",
    item.lastKnown ? style.dim(`${item.status} (last known)`) : style[appearances[item.status].colour](item.status),
    all ? (item.project ?? "") : "",
    wide ? (item.branch ?? "") : branchCell(item.branch, style),
    commitCell(item) + (isBehind(item) ? style.yellow(" (behind)") : ""),
    item.owner,
    relativeTime(item.deployedAt),
    item.openedAt ? relativeTime(item.openedAt) : "",
    expiresCell(item),
    all ? pairs(item.labels, ",") : "",
    all ? ((item.managed ? linkOf(item.name, item.url) : item.url) ?? "") : "",
    onTerminal ? "" : (item.cause ?? ""),
  ]);
  const headings = [
    "NAME",
    "CLUSTER",
    "STATUS",
    "PROJECT",
    "BRANCH",
    "COMMIT",
    "OWNER",
    "DEPLOYED",
    "OPENED",
    "EXPIRES",
    "LABELS",
    "URL",
    "CAUSE",
  ];
  return headedRows(headings, rows, style, { dispensable: all ? [] : firstToGo }).flatMap((lines, index) => {
    const cause = onTerminal ? items[index - 1]?.cause : undefined;
    return cause ? [...lines, style.dim(clip(`  └ ${cause.replaceAll("\n", " ")}`, style.width))] : lines;
  });
}

export const groupings = ["cluster", "project", "owner"] as const;
export type Grouping = (typeof groupings)[number];

/** A table under a heading for each value of the field, or else one table. */
export function printGroups(items: Environment[], style: Style, wide: boolean, by?: Grouping): string[] {
  if (!by) return printEnvironments(items, style, wide);
  const groupOf = (item: Environment): string => item[by] || (by === "cluster" ? DEFAULT_CLUSTER : `No ${by}`);
  return [...new Set(items.map(groupOf))].sort().flatMap((group, position) => {
    const own = items.filter((item) => groupOf(item) === group);
    return [
      ...(position > 0 ? [""] : []),
      style.bold(`${group} (${own.length})`),
      ...printEnvironments(own, style, wide),
    ];
  });
}

export function printBranches({ items }: BranchList, style: Style): string[] {
  if (items.length === 0) return ["No branch matches."];
  const rows = items.map(({ name, commit, time, author = "", environment = "", message = "" }) => [
    name,
    shortCommit(commit),
    time ? relativeTime(time) : "",
    author,
    environment,
    clip(message, 60),
  ]);
  return headedTable(["BRANCH", "COMMIT", "COMMITTED", "AUTHOR", "ENVIRONMENT", "MESSAGE"], rows, style, {
    dispensable: ["AUTHOR", "MESSAGE", "COMMITTED", "COMMIT"],
  });
}
