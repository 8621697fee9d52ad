import { leadingComponents } from "@/lib/model/component-words";
import type { Drift, DriftItem, History } from "@/lib/model/history";
import { printCommits } from "./commits";
import { commitCell } from "./components";
import { printValues } from "./diff";
import { pairs } from "./list";
import { blocks, clip, indent, printSection, type Style, relativeTime } from "./style";
import { headedTable } from "./table";

export function printHistory({ environment, items }: History, style: Style): string[] {
  if (items.length === 0) return [`${environment} has no revisions.`];
  const rows = items.map((item, index) => [
    item.current ? style.bold(`${item.revision} (current)`) : String(item.revision),
    item.outcome === "failed" ? style.red(item.outcome) : item.outcome,
    relativeTime(item.createdAt),
    item.author,
    commitCell(item, items[index + 1]),
    pairs(item.parameters, ","),
    item.rollbackOf === undefined
      ? clip((leadingComponents(item, items[index + 1])[0] ?? item).commitMessage ?? "", 60)
      : `Rollback to ${item.rollbackOf}`,
  ]);
  const table = headedTable(
    ["REVISION", "OUTCOME", "DEPLOYED", "AUTHOR", "COMMIT", "PARAMETERS", "MESSAGE"],
    rows,
    style,
    {
      dispensable: ["AUTHOR", "PARAMETERS"],
    },
  );
  const commits = items.map((item) =>
    printSection(`Revision ${item.revision}`, printCommits(item.commits, { ...style, width: style.width - 2 }), style),
  );
  return blocks(table, ...commits);
}

function printItem({ object, type, path, expected, actual, manager, time }: DriftItem, style: Style): string[] {
  const how = [type, manager && `by ${manager}`, time && relativeTime(time)].filter(Boolean).join(" ");
  return [
    `${style.bold(object)}  ${style.yellow(how)}`,
    ...(path === null ? [] : indent([path, ...indent(printValues(expected, actual, style))], "    ")),
  ];
}

export function printDrift({ environment, revision, items }: Drift, style: Style): string[] {
  if (items.length === 0) return [`${style.green("✓")} ${environment} matches revision ${revision}.`];
  const flag = items.some(({ type }) => type === "added") ? " --reset-drift" : "";
  return blocks(
    [style.bold(`${environment} differs from revision ${revision}`)],
    items.flatMap((item) => printItem(item, style)),
    [`To put it back: offshoot rollback ${environment} --to ${revision}${flag}`],
  );
}
