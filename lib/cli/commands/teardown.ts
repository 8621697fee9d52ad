import type { Command } from "commander";
import pLimit from "p-limit";
import { connect } from "@/lib/cli/connection";
import { collect, duration, examples, filled } from "@/lib/cli/flags";
import { exitCodes, type Invocation } from "@/lib/cli/invocation";
import { operate } from "@/lib/cli/operation";
import { failureDocument, printFailure, type FailureDocument } from "@/lib/cli/print/failure";
import { printTeardown, printVerdict } from "@/lib/cli/print/plan";
import { printResult } from "@/lib/cli/print/result";
import { blocks, type Style } from "@/lib/cli/print/style";
import { declined, usageError } from "@/lib/cli/usage";
import { isOffshootError, toOffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import type { Result } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";

interface Flags {
  dryRun?: boolean;
  yes?: boolean;
  wait: boolean;
  timeout?: string;
  plan?: string;
  reason?: string;
  ignoreNotFound?: boolean;
}

const atOnce = 8;

const printAll = (plans: Plan[], style: Style): string[] => blocks(...plans.map((plan) => printTeardown(plan, style)));

/** All are planned before any is touched, so one misspelt name changes nothing. */
async function planAll({ terminal }: Invocation, offshoot: Offshoot, names: string[], flags: Flags): Promise<Plan[]> {
  const plans = await pLimit(atOnce).map(names, (name) =>
    offshoot.planTeardown(name).catch((error: unknown) => {
      if (!flags.ignoreNotFound || !isOffshootError(error) || error.class !== "not-found") throw error;
      terminal.note(name, (shown) => [`There is no environment named ${shown}.`]);
    }),
  );
  return plans.filter((plan) => plan !== undefined);
}

async function tearDown(invocation: Invocation, offshoot: Offshoot, names: string[], flags: Flags): Promise<void> {
  const { terminal, signal } = invocation;
  const asks = !flags.yes && !flags.dryRun;
  const plans = await planAll(invocation, offshoot, names, flags);
  const [only] = names.length === 1 ? plans : [];
  const blockers = plans.flatMap((plan) => plan.blockers);
  if (flags.dryRun || blockers.length > 0) {
    if (blockers.length > 0) invocation.exitCode = exitCodes.refused;
    terminal.document(only ?? { items: plans, blockers });
    return terminal.show(plans, (shown, style) =>
      blocks(printAll(shown, style), only ? printVerdict(only, style) : []),
    );
  }
  if (asks && plans.length > 0) {
    terminal.note(plans, (shown, style) => [...printAll(shown, style), ""]);
    if (!(await terminal.confirm(`Tear down ${enumerate(plans.map(({ environment }) => environment))}?`, signal)))
      throw declined();
  } else terminal.show(plans, (shown, style) => (shown.length > 0 ? [...printAll(shown, style), ""] : []));

  const start = ({ environment: name, digest }: Plan): Promise<Result> => {
    const request = { digest: flags.plan ?? (asks ? digest : undefined), timeout: flags.timeout, reason: flags.reason };
    return operate(
      invocation,
      offshoot,
      { type: "teardown", name, request },
      { wait: flags.wait, prefix: only ? "" : `${name}: ` },
    );
  };
  if (only) return terminal.answer(await start(only), (result, style) => ["", ...printResult(result, style)]);

  const items = await pLimit(atOnce).map(plans, async (plan): Promise<Result | FailureDocument> => {
    try {
      const result = await start(plan);
      terminal.show(result, printResult);
      return result;
    } catch (error) {
      const failure = { ...failureDocument(toOffshootError(error)), environment: plan.environment };
      terminal.note(failure, (shown, style) => [`${shown.environment}:`, ...printFailure(shown, style)]);
      return failure;
    }
  });
  if (items.some((item) => "error" in item))
    invocation.exitCode = invocation.started ? exitCodes.failed : exitCodes.refused;
  terminal.document({ items, problems: items.flatMap(({ problems }) => problems) });
}

export function addTeardown(program: Command, invocation: Invocation): void {
  const command = program
    .command("teardown")
    .description("Delete environments, and wait until they are gone")
    .argument("<name...>", "the environments", (name, earlier?: string[]) => collect(filled(name), earlier))
    .option("--dry-run", "only show what would go")
    .option("-y, --yes", "do not ask; needed when there is no terminal")
    .option("--plan <digest>", "do exactly the plan with this digest, or nothing", filled)
    .option("--no-wait", "return once every deletion is requested")
    .option("--timeout <duration>", "how long to wait until all is gone (10m)", duration)
    .option("--reason <text>", "kept in the record")
    .option("--ignore-not-found", "pass over a name that does not exist")
    .action(async (given: string[], flags: Flags) => {
      const names = [...new Set(given)];
      if (flags.plan !== undefined && names.length > 1)
        throw usageError("A digest belongs to one environment.", "Give one name with --plan.");
      if (!flags.yes && !flags.dryRun && !invocation.terminal.interactive)
        throw usageError(
          "A teardown must be confirmed, and there is no terminal to ask on.",
          "Add --yes, or add --dry-run to see what would go.",
        );
      await tearDown(invocation, await connect(invocation, program.opts()), names, flags);
    });
  examples(command, "offshoot teardown review-1", "offshoot teardown review-1 review-2 --yes --ignore-not-found");
}
