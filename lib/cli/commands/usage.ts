import { InvalidArgumentError, type Command } from "commander";
import { examples, filled } from "@/lib/cli/flags";
import { usageError, type Invocation } from "@/lib/cli/invocation";
import { escapeControls } from "@/lib/cli/print/escape";
import { blocks, wrap, type Style } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { formatMoney } from "@/lib/model/money";
import { capitalise } from "@/lib/model/text";
import { MAX_USAGE_GROUPS, UsageFilter, type UsageFigures, type UsageReport } from "@/lib/model/usage";
import { usageCsv } from "@/lib/model/usage-csv";
import { describeSaved, formatHours, groupingNoun, groupTitle, usageCaveats } from "@/lib/model/usage-words";

function printUsage(report: UsageReport, style: Style): string[] {
  const { by, since, until, groups, total, days } = report;
  const row = (title: string, figures: UsageFigures): string[] => [
    title,
    ...[figures.coreHours, figures.memoryGiBHours, figures.storageGiBHours].map(formatHours),
    figures.cost ? formatMoney(figures.cost) : "",
  ];
  const headings = [groupingNoun(by).toUpperCase(), "CORE-HOURS", "MEMORY GIB-HOURS", "STORAGE GIB-HOURS", "COST"];
  const rows = [...groups.map((group) => row(groupTitle(group, by), group)), row(style.bold("Total"), total)];
  const saved = describeSaved(total.saved);
  const nothing = days.some(({ measuredHours }) => measuredHours > 0)
    ? "No environment was there while usage was measured."
    : "Nothing was measured. A server does that while it runs: offshoot serve";
  const notes = [
    ...(saved ? [`Sleep saved ${saved}.`] : []),
    ...(total.cost && groups.length > 0 ? ["Money is an estimate from requests."] : []),
    ...usageCaveats(report),
  ];
  return blocks(
    [`Requested from ${since} to ${until}, in UTC.`],
    groups.length > 0 ? headedTable(headings, rows, style) : [nothing],
    notes.flatMap((note) => wrap(note, style, 0)),
  );
}

function checked(field: "by" | "since"): (text: string) => string {
  return (text) => {
    const [issue] = UsageFilter.shape[field].safeParse(text).error?.issues ?? [];
    if (issue) throw new InvalidArgumentError(`${capitalise(issue.message)}.`);
    return text;
  };
}

export function addUsage(program: Command, invocation: Invocation): void {
  const command = program
    .command("usage")
    .description("Show what environments requested over time, also those that are gone")
    .option("--by <grouping>", "project, owner, cluster, or a label such as label:team (project)", checked("by"))
    .option("--since <time>", "such as 7d or 2030-01-31 (30d)", checked("since"))
    .option("-p, --project <project>", "only this project", filled)
    .option("--csv", "print each day's figures as CSV")
    .action(async ({ csv, ...filter }: UsageFilter & { csv?: boolean }) => {
      const { terminal } = invocation;
      if (csv && terminal.json) throw usageError("--csv and -o json are two formats.", "Leave one of them out.");
      const offshoot = await invocation.connect();
      if (!csv) return terminal.answer(await offshoot.usage(filter), printUsage);
      const report = escapeControls(await offshoot.usage({ ...filter, daily: MAX_USAGE_GROUPS }));
      terminal.note(usageCaveats(report), (lines) => lines);
      await terminal.stream([usageCsv(report).slice(0, -"\n".length)]);
    });
  examples(command, "offshoot usage --by label:team", "offshoot usage --by owner --since 90d --csv > usage.csv");
}
