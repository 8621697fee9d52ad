import { Option, type Command } from "commander";
import { addFilterFlags, EVERY_ITEM } from "@/lib/cli/bulk";
import { examples, filled } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { printWarnings } from "@/lib/cli/print/problem";
import { blocks, type Style } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { relativeTime } from "@/lib/cli/print/time";
import { describeResources, formatResource } from "@/lib/model/amounts";
import { Origin, ReasonCode, type Queue, type QueueQuery } from "@/lib/model/cleanup";
import { count, enumerate } from "@/lib/model/text";

type Flags = Pick<QueueQuery, "olderThan" | "project" | "reason" | "origin"> & { selector?: string[] };

const headings = ["NAME", "ORIGIN", "OWNER", "DEPLOYED", "CPU", "MEMORY", "STORAGE", "WHY"];

function printQueue({ items, totals: { stale, all } }: Queue, style: Style): string[] {
  if (items.length === 0) return [`Nothing is stale, of ${count(all.environments, "environment")}.`];
  const rows = items.map(({ name, origin, owner, deployedAt, requested, reasons }) => [
    name,
    origin,
    owner,
    relativeTime(deployedAt),
    ...(["cpu", "memory", "storage"] as const).map((of) => (requested[of] ? formatResource(of, requested[of]) : "")),
    reasons.map(({ code, label, detail }) => (code === "stuck" && detail ? `${label}: ${detail}` : label)).join(", "),
  ]);
  const requests = enumerate(describeResources(stale));
  const share = `Stale: ${stale.environments} of ${count(all.environments, "environment")}`;
  return blocks(
    headedTable(headings, rows, style, { dispensable: ["ORIGIN", "CPU", "MEMORY", "STORAGE", "OWNER", "DEPLOYED"] }),
    [
      `${share}${requests && `, with requests for ${requests}`}.`,
      style.dim("To see what would go: offshoot teardown --stale --dry-run"),
    ],
  );
}

export function addStale(program: Command, invocation: Invocation): void {
  const command = addFilterFlags(program.command("stale"))
    .description("List what is stale and why, the longest stale first")
    .option("-p, --project <project>", "by project", filled)
    .addOption(new Option("--reason <reason>", "by why it is stale").choices(ReasonCode.options))
    .addOption(new Option("--origin <origin>", "by who made it").choices(Origin.options))
    .action(async ({ selector, ...filters }: Flags) => {
      const offshoot = await invocation.connect();
      const queue = await offshoot.queue({ ...filters, selector: selector?.join(","), limit: EVERY_ITEM });
      invocation.terminal.note(queue.warnings, printWarnings);
      invocation.terminal.answer(queue, printQueue);
    });
  examples(command, "offshoot stale --config offshoot.yaml", "offshoot stale --reason branch-deleted --older-than 7d");
}
