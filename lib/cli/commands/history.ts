import type { Command } from "commander";
import {
  addPlanFlags,
  addRunFlags,
  deployOptions,
  examples,
  filled,
  wholeNumber,
  type PlanFlags,
  type RunFlags,
} from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { confirmed, deploy, preview, type Deploy } from "@/lib/cli/operation";
import { printDrift, printHistory } from "@/lib/cli/print/history";
import { printComparison } from "@/lib/cli/print/plan";
import { noPreviousRevision } from "@/lib/model/error";
import type { Offshoot } from "@/lib/model/service";

async function previousRevision(offshoot: Offshoot, name: string): Promise<number> {
  const { items } = await offshoot.history(name);
  const current = (items.find((item) => item.current) ?? items[0])?.revision ?? 0;
  const previous = items.find(({ revision }) => revision < current)?.revision;
  if (previous !== undefined) return previous;
  throw noPreviousRevision(name);
}

export function addHistory(program: Command, invocation: Invocation): void {
  const command = program
    .command("history")
    .description("List an environment's revisions")
    .argument("<name>", "the environment", filled)
    .action(async (name: string) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.history(name), printHistory);
    });
  examples(command, "offshoot history review-1");
}

type RollbackFlags = PlanFlags & RunFlags & { to?: number; dryRun?: boolean; yes?: boolean };

export function addRollback(program: Command, invocation: Invocation): void {
  const command = program
    .command("rollback")
    .description("Deploy an earlier revision again")
    .argument("<name>", "the environment", filled)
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
    .argument("<from>", "NAME for its current revision, or NAME@3", filled)
    .argument("[to]", "the same (the current revision of the first)", filled)
    .option("-v, --verbose", "show everything: unchanged objects, the whole of new ones, and long lists and diffs")
    .action(async (first: string, second: string | undefined, flags: { verbose?: boolean }) => {
      const offshoot = await invocation.connect();
      const name = first.replace(/@.*/, "");
      const from = second === undefined && first === name ? `${name}@${await previousRevision(offshoot, name)}` : first;
      const comparison = await offshoot.compare({ from, to: second ?? name });
      invocation.terminal.answer(comparison, (shown, style) => printComparison(shown, style, flags));
    });
  examples(command, "offshoot compare review-1@2 review-1@5", "offshoot compare review-1 review-2");
}

export function addDrift(program: Command, invocation: Invocation): void {
  const command = program
    .command("drift")
    .description("Show what was changed by hand since the last deploy")
    .argument("<name>", "the environment", filled)
    .option("-v, --verbose", "show long diffs whole")
    .action(async (name: string, { verbose = false }: { verbose?: boolean }) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.drift(name), (shown, style) =>
        printDrift(shown, { ...style, folds: style.folds && !verbose }),
      );
    });
  examples(command, "offshoot drift review-1");
}
