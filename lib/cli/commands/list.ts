import { Option, type Command } from "commander";
import type { JsonOutputs } from "@/lib/cli/documents";
import { environmentCommand, examples, filled } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { listAll } from "@/lib/cli/list-all";
import { groupings, printBranches, printGroups, type Grouping } from "@/lib/cli/print/list";
import { printStatus } from "@/lib/cli/print/status";
import { uniqueName } from "@/lib/model/cluster-names";
import { ListQuery, Status } from "@/lib/model/environment";
import { selectorOption, addFilterFlags, EVERY_ITEM } from "@/lib/cli/bulk";
import { printWarnings } from "@/lib/cli/print/problem";
import { blocks, type Style, relativeTime } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { describeResources, formatResource } from "@/lib/model/amounts";
import { Origin, ReasonCode, type Queue, type QueueQuery } from "@/lib/model/cleanup";
import { describeMonthly, describeUnpriced } from "@/lib/model/money";
import { count, enumerate } from "@/lib/model/text";

type ListFlags = Pick<ListQuery, "status" | "project" | "owner" | "sort"> & {
  selector?: string[];
  search?: string;
  wide?: boolean;
  quiet?: boolean;
  groupBy?: Grouping;
};

export function addList(program: Command, invocation: Invocation): void {
  const command = program
    .command("list")
    .alias("ls")
    .description("List environments")
    .addOption(selectorOption())
    .option("--search <text>", "by words, as the dashboard's search box does", filled)
    .option("-p, --project <project>", "by project", filled)
    .option("--owner <owner>", "by owner", filled)
    .addOption(new Option("--status <status>", "by status").choices(Status.options))
    .addOption(new Option("--sort <order>", "the order").choices(ListQuery.shape.sort.unwrap().options))
    .addOption(new Option("--group-by <field>", "one table for each").choices(groupings))
    .option("-w, --wide", "also show the project, labels and link")
    .option("-q, --quiet", "only names")
    .action(async ({ selector, search, wide = false, quiet, groupBy, ...filters }: ListFlags) => {
      const { terminal } = invocation;
      const query = { ...filters, selector: selector?.join(","), q: search };
      const items = await listAll(await invocation.connect(), query, undefined, (warnings) =>
        terminal.note(warnings, printWarnings),
      );
      terminal.document<JsonOutputs["list"]>({ items, total: items.length, next: null });
      if (quiet) return terminal.show(items, (shown) => shown.map(uniqueName));
      if (items.length > 0) return terminal.show(items, (shown, style) => printGroups(shown, style, wide, groupBy));
      const filtered = Object.values({ ...query, sort: undefined, cluster: invocation.options.cluster }).some(Boolean);
      const text = filtered
        ? "No environment matches."
        : "No environments yet. Launch one: offshoot deploy NAME -f PATH";
      terminal.show(text, (line) => [line]);
    });
  examples(command, "offshoot list", "offshoot list -l 'team=checkout,tier in (qa,dev)' --status failed");
}

export function addStatus(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "status")
    .description("Show an environment's state, problems and pods")
    .option("-v, --verbose", "list every object and the whole timeline")
    .action(async (name: string, { verbose = false }: { verbose?: boolean }) => {
      const offshoot = await invocation.connect();
      const detail = await offshoot.status(name);
      invocation.terminal.answer(detail, (shown, style) => printStatus(shown, style, verbose));
    });
  examples(command, "offshoot status review-1", "offshoot status review-1 -o json");
}

export function addBranches(program: Command, invocation: Invocation): void {
  const command = program
    .command("branches")
    .description("List a project's 100 newest branches, or search them")
    .argument("<project>", "a project of offshoot.yaml", filled)
    .argument("[search]", "words in the branch's name")
    .action(async (project: string, search: string | undefined) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.branches(project, search), printBranches);
    });
  examples(command, "offshoot branches shop login");
}

type Flags = Pick<QueueQuery, "olderThan" | "project" | "reason" | "origin"> & { selector?: string[] };

const headings = ["NAME", "CLUSTER", "ORIGIN", "OWNER", "DEPLOYED", "OPENED", "CPU", "MEMORY", "STORAGE", "WHY"];

function printQueue({ items, totals: { stale, all } }: Queue, style: Style): string[] {
  if (items.length === 0) return [`Nothing is stale, of ${count(all.environments, "environment")}.`];
  const rows = items.map(({ name, cluster, origin, owner, deployedAt, openedAt, requested, reasons }) => [
    name,
    cluster ?? "",
    origin,
    owner,
    relativeTime(deployedAt),
    openedAt ? relativeTime(openedAt) : "",
    ...(["cpu", "memory", "storage"] as const).map((of) => (requested[of] ? formatResource(of, requested[of]) : "")),
    reasons.map(({ code, label, detail }) => (code === "stuck" && detail ? `${label}: ${detail}` : label)).join(", "),
  ]);
  const requests = enumerate(describeResources(stale));
  const cost = describeMonthly(stale.monthlyCost);
  const unpriced = describeUnpriced(stale.unpriced);
  const share = `Stale: ${stale.environments} of ${count(all.environments, "environment")}`;
  return blocks(
    headedTable(headings, rows, style, {
      dispensable: ["ORIGIN", "CPU", "MEMORY", "STORAGE", "OWNER", "DEPLOYED", "OPENED"],
    }),
    [
      `${share}${requests && `, with requests for ${requests}`}.`,
      ...(cost ? [`Removing what is stale frees ${cost}, an estimate from requests.`] : []),
      ...(cost && unpriced ? [unpriced] : []),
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
