import { type Command, Option } from "commander";
import {
  addPlanFlags,
  addRunFlags,
  deployOptions,
  environmentCommand,
  examples,
  filled,
  wholeNumber,
  type PlanFlags,
  type RunFlags,
} from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import { allowOmittedName } from "@/lib/cli/omitted-name";
import { confirmed, deploy, preview, type Deploy } from "@/lib/cli/operation";
import { printDrift, printHistory } from "@/lib/cli/print/history";
import { printComparison } from "@/lib/cli/print/plan";
import { noPreviousRevision } from "@/lib/model/error";
import type { Offshoot } from "@/lib/model/service";
import { escapeControls } from "@/lib/cli/print/escape";
import { type Style, relativeTime } from "@/lib/cli/print/style";
import { headedTable } from "@/lib/cli/print/table";
import { ActivityOutcome, type ActivityList, type ActivityQuery } from "@/lib/model/activity";
import { activityCsv, allActivity } from "@/lib/model/activity-csv";

async function previousRevision(offshoot: Offshoot, name: string): Promise<number> {
  const { items } = await offshoot.history(name);
  const current = (items.find((item) => item.current) ?? items[0])?.revision ?? 0;
  const previous = items.find(({ revision }) => revision < current)?.revision;
  if (previous !== undefined) return previous;
  throw noPreviousRevision(name);
}

export function addHistory(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "history")
    .description("List an environment's revisions")
    .action(async (name: string) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.history(name), printHistory);
    });
  examples(command, "offshoot history review-1");
}

type RollbackFlags = PlanFlags & RunFlags & { to?: number; dryRun?: boolean; yes?: boolean };

export function addRollback(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "rollback")
    .description("Deploy an earlier revision again")
    .option("--to <revision>", "the revision (the one before the current one)", wholeNumber(1, 1e9))
    .option("--dry-run", "only show the plan")
    .option("-y, --yes", "do not ask on a terminal")
    .action(async (name: string, flags: RollbackFlags) => {
      const offshoot = await invocation.connect();
      const asks = invocation.terminal.interactive && !flags.yes && flags.plan === undefined;
      // A preview names its revision, and its digest holds it to that. Otherwise the choice is made under the Lease.
      const revision = flags.to ?? (asks || flags.dryRun ? await previousRevision(offshoot, name) : undefined);
      const request = { name, ...(revision ? { revision } : { rollback: true }), options: deployOptions(flags) };
      const rollback: Deploy = { type: "deploy", request: { ...request, digest: flags.plan } };
      const how = {
        ...flags,
        title: `Roll ${name} back to ${revision ? `revision ${revision}` : "the revision before"}`,
      };
      if (!asks && !flags.dryRun) return deploy(invocation, offshoot, rollback, how);

      const plan = await offshoot.plan(request, invocation.signal);
      if (flags.dryRun || plan.blockers.length > 0) return preview(invocation, plan, how);
      await deploy(invocation, offshoot, await confirmed(invocation, rollback, plan, how), { ...how, previewed: true });
    });
  examples(
    addRunFlags(addPlanFlags(command)),
    "offshoot rollback review-1",
    "offshoot rollback review-1 --to 3 --dry-run",
  );
}

export function addCompare(program: Command, invocation: Invocation): void {
  const command = program
    .command("compare")
    .summary("Compare two revisions or two environments")
    .description("Compare two revisions or two environments. One name alone shows what its last revision changed.")
    .argument("[from]", "NAME for its current revision, or NAME@3 (the current Git branch's)", filled)
    .argument("[to]", "the same (the current revision of the first)", filled)
    .option("-v, --verbose", "show everything: unchanged objects, the whole of new ones, and long lists and diffs")
    .action(async (first: string, second: string | undefined, flags: { verbose?: boolean }) => {
      const offshoot = await invocation.connect();
      const name = first.replace(/@.*/, "");
      const from = second === undefined && first === name ? `${name}@${await previousRevision(offshoot, name)}` : first;
      const comparison = await offshoot.compare({ from, to: second ?? name });
      invocation.terminal.answer(comparison, (shown, style) => printComparison(shown, style, flags));
    });
  examples(allowOmittedName(command), "offshoot compare review-1@2 review-1@5", "offshoot compare review-1 review-2");
}

export function addDrift(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "drift")
    .description("Show what was changed by hand since the last deploy")
    .option("-v, --verbose", "show long diffs whole")
    .action(async (name: string, { verbose = false }: { verbose?: boolean }) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.drift(name), (shown, style) =>
        printDrift(shown, { ...style, folds: style.folds && !verbose }),
      );
    });
  examples(command, "offshoot drift review-1");
}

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
