import { Option, type Command } from "commander";
import { examples, filled, wholeNumber } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { escapeControls } from "@/lib/cli/print/escape";
import type { Style } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { relativeTime } from "@/lib/cli/print/time";
import { usageError } from "@/lib/cli/usage";
import { ActivityOutcome, type ActivityList, type ActivityQuery } from "@/lib/model/activity";
import { activityCsv, allActivity } from "@/lib/model/activity-csv";

function printActivity({ items, total }: ActivityList, style: Style): string[] {
  if (items.length === 0) return ["No activity matches."];
  const rows = items.map(({ time, actor, action, environment, outcome, reason, detail }) => [
    style.width < 100 ? relativeTime(time) : time.replace(/\.\d+/, ""),
    actor,
    action,
    environment ?? "",
    outcome === "failed" ? style.red(outcome) : outcome,
    [reason, detail].filter(Boolean).join(": "),
  ]);
  return [
    ...headedTable(["TIME", "WHO", "ACTION", "ENVIRONMENT", "OUTCOME", "DETAIL"], rows, style),
    ...(total > items.length ? [style.dim(`The newest ${items.length} of ${total}. See --limit and --csv.`)] : []),
  ];
}

type Flags = Omit<ActivityQuery, "q"> & { search?: string; csv?: boolean };

export function addActivity(program: Command, invocation: Invocation): void {
  const command = program
    .command("activity")
    .description("Show who did what, also to environments that are gone")
    .argument("[name]", "only this environment", filled)
    .option("--project <name>", "only this project", filled)
    .option("--actor <name>", "only what this person did; what happened by itself is by offshoot", filled)
    .option("--action <action>", "such as deploy, teardown or hold", filled)
    .addOption(new Option("--outcome <outcome>", "only this outcome").choices(ActivityOutcome.options))
    .option("--search <words>", "only entries with all these words", filled)
    .option("--since <time>", "such as 7d, 2030-01-31 or 2030-01-31T09:00:00Z", filled)
    .option("--until <time>", "the same", filled)
    .option("--limit <number>", "how many (100)", wholeNumber(1, 1000))
    .option("--csv", "print all that matches as CSV")
    .action(async (environment: string | undefined, { search: q, csv, limit, ...rest }: Flags) => {
      const { terminal } = invocation;
      if (csv && terminal.json) throw usageError("--csv and -o json are two formats.", "Leave one of them out.");
      const offshoot = await invocation.connect();
      const filter = { ...rest, environment, q };
      if (!csv) return terminal.answer(await offshoot.activity({ ...filter, limit }), printActivity);
      const entries = escapeControls((await allActivity(offshoot, filter)).slice(0, limit));
      await terminal.stream([activityCsv(entries).slice(0, -"\n".length)]);
    });
  examples(command, "offshoot activity review-1", "offshoot activity --action teardown --since 7d --csv > removed.csv");
}
