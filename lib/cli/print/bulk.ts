import { formatResource } from "@/lib/model/amounts";
import type { BulkAction, BulkItem, BulkType, Reviewed } from "@/lib/model/bulk";
import { bulkWords, describeCounts, describeRecovery, describeReview } from "@/lib/model/bulk-words";
import { qualifiedName } from "@/lib/model/cluster-names";
import { count, enumerate } from "@/lib/model/text";
import type { JsonOutputs } from "@/lib/cli/documents";
import { code, prose, fitInBytes } from "./markdown-text";
import { distinct, printWarnings } from "./problem";
import { blocks, printSection, wrap, type Style } from "./style";
import { branchCell, fittedTable, headedTable } from "./table";

type Review = JsonOutputs["review"];

const NO_MATCH = "No environment matches.";
const ROOM = { bytes: 60_000, noun: "environment" };

export function printReview({ type, items }: Review, style: Style): string[] {
  if (items.length === 0) return [NO_MATCH];
  const taken = items.filter(({ stamp }) => stamp !== null);
  const left = items.filter(({ stamp }) => stamp === null);
  const rows = taken.map(({ name, cluster, branch, owner, deletes, storedData, requested }) => [
    name,
    cluster ?? "",
    branchCell(branch, style),
    owner,
    type === "teardown" ? count(deletes.length, "object") : "",
    storedData.length > 0 ? style.yellow(enumerate(storedData, 3)) : "",
    storedData.length > 0 ? formatResource("storage", requested.storage) : "",
  ]);
  const headings = ["NAME", "CLUSTER", "BRANCH", "OWNER", "DELETES", "STORED DATA", "STORAGE"];
  const foreign = items.flatMap(({ name, foreign = [] }) =>
    foreign.length > 0 ? wrap(`${name}: ${foreign.join(", ")}`, style, 2) : [],
  );
  const refusals = left.map((item) => [qualifiedName(item), item.refusal ?? ""]);
  return blocks(
    headedTable(headings, rows, style, { dispensable: ["OWNER", "BRANCH"] }),
    printSection(
      "Changes",
      taken.flatMap((item) =>
        item.changes ? wrap(`${qualifiedName(item)}: ${describeRecovery(item)}`, style, 2) : [],
      ),
      style,
    ),
    printSection("Not made by Offshoot", foreign, style),
    printSection("Left alone", fittedTable(refusals, style, { margin: 2 }), style),
    printWarnings(distinct(taken.flatMap(({ warnings }) => warnings)), style),
    wrap(describeReview(type, items), style, 0),
  );
}

export function printBulkItem({ name, cluster, state, detail = "" }: BulkItem, type: BulkType, style: Style): string[] {
  const mark = state === "done" ? style.green("✓") : state === "failed" ? style.red("✕") : style.yellow("-");
  return [
    `${mark} ${qualifiedName({ name, cluster })}: ${state === "done" ? bulkWords[type].done : state}${detail && `. ${detail}`}`,
  ];
}

export function reviewMarkdown({ type, items }: Review): string {
  if (items.length === 0) return NO_MATCH;
  const others = (labels: string[]): string =>
    labels.length > 0 ? `. Not made by Offshoot: ${enumerate(labels.map(code), 20)}` : "";
  const line = ({ name, refusal, deletes, storedData, foreign = [], changes }: Reviewed): string =>
    refusal
      ? `- ${code(name)}: left alone. ${prose(refusal)}`
      : changes
        ? `- ${code(name)}: ${count(changes.length, "change")}`
        : `- ${code(name)}: ${count(deletes.length, "object")}${storedData.length > 0 ? ", **loses data**" : ""}${others(foreign)}`;
  return `${describeReview(type, items)}\n\n${fitInBytes(items, line, ROOM)}`;
}

export function bulkMarkdown(action: BulkAction): string {
  const line = ({ name, state, detail }: BulkItem): string =>
    `- ${code(name)}: ${state === "done" ? bulkWords[action.type].done : state}${detail ? `. ${prose(detail)}` : ""}`;
  return `### ${describeCounts(action)}\n\n${fitInBytes(action.items, line, ROOM)}`;
}
