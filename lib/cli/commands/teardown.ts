import type { Command } from "commander";
import pLimit from "p-limit";
import { currentEnvironment } from "@/lib/cli/current-environment";
import { environmentOfBranch } from "@/lib/cli/names";
import { actOnSelection, addSelectionFlags, isSelection, type SelectionFlags } from "@/lib/cli/bulk";
import type { JsonOutputs } from "@/lib/cli/documents";
import { duration, examples, filled, collectFilled, type RunFlags } from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import { runAndPrint } from "@/lib/cli/operation";
import { branchAndCommit, noCiHelp, addHoldFlags, unlessHeld, type HoldFlags } from "@/lib/cli/pipeline/defaults";
import { readOrigin } from "@/lib/cli/pipeline/origin";
import { failureDocument, printFailure, type FailureDocument, printResult } from "@/lib/cli/print/result";
import { resultMarkdown, teardownsMarkdown } from "@/lib/cli/print/markdown";
import { printTeardown, printVerdict } from "@/lib/cli/print/plan";
import { blocks, type Style } from "@/lib/cli/print/style";
import { isOffshootError, toOffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import type { Command as Operation, Result } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import { qualifiedName } from "@/lib/model/cluster-names";
import { enumerate } from "@/lib/model/text";

interface Flags extends HoldFlags, SelectionFlags, Pick<RunFlags, "wait" | "timeout" | "plan"> {
  reason?: string;
  ignoreNotFound?: boolean;
  branch?: string;
  ci?: boolean;
}

const atOnce = 8;

const plannedName = ({ environment, cluster }: Plan): string => qualifiedName({ name: environment, cluster });

const printAll = (plans: Plan[], style: Style): string[] => blocks(...plans.map((plan) => printTeardown(plan, style)));

/** All are planned before any is touched, so one misspelt name changes nothing. */
async function planAll({ terminal }: Invocation, offshoot: Offshoot, names: string[], flags: Flags): Promise<Plan[]> {
  const plans = await pLimit(atOnce).map(names, (name) =>
    offshoot.planTeardown(name).catch((error: unknown) => {
      if (!flags.ignoreNotFound || !isOffshootError(error) || error.class !== "not-found") throw error;
      terminal.note(error.message, (shown) => [shown]);
    }),
  );
  return plans.filter((plan) => plan !== undefined);
}

function commandFor(name: string, flags: Flags, confirmed?: Plan): Operation {
  const { plan: digest = confirmed?.digest, timeout, reason } = flags;
  return { type: "teardown", name, request: { digest, timeout, reason, unlessHeld: unlessHeld(flags) } };
}

async function tearDownOne(
  invocation: Invocation,
  offshoot: Offshoot,
  name: string,
  flags: Flags,
  confirmed?: Plan,
): Promise<void> {
  const print = confirmed ? undefined : printTeardown;
  const command = commandFor(name, flags, confirmed);
  const result = await runAndPrint(invocation, offshoot, command, { wait: flags.wait, print });
  invocation.terminal.answer(result, (shown, style) => ["", ...printResult(shown, style)], resultMarkdown);
}

/** Tears down several environments. A failure of one does not stop the others. */
async function tearDownSeveral(invocation: Invocation, offshoot: Offshoot, plans: Plan[], flags: Flags): Promise<void> {
  const { terminal } = invocation;
  if (flags.yes) for (const plan of plans) terminal.show(plan, (shown, style) => [...printTeardown(shown, style), ""]);
  const items = await pLimit(atOnce).map(plans, async (plan): Promise<Result | FailureDocument> => {
    const environment = plannedName(plan);
    try {
      const command = commandFor(environment, flags, flags.yes ? undefined : plan);
      const result = await runAndPrint(invocation, offshoot, command, { wait: flags.wait, prefix: `${environment}: ` });
      terminal.show(result, printResult);
      return result;
    } catch (error) {
      const failure = { ...failureDocument(toOffshootError(error)), environment };
      terminal.note(failure, (shown, style) => [`${shown.environment}:`, ...printFailure(shown, style)]);
      return failure;
    }
  });
  if (items.some((item) => "error" in item)) invocation.exitUnsuccessfully();
  terminal.document<JsonOutputs["teardowns"]>({ items, problems: items.flatMap(({ problems }) => problems) }, (shown) =>
    teardownsMarkdown(shown.items),
  );
}

async function tearDown(invocation: Invocation, offshoot: Offshoot, names: string[], flags: Flags): Promise<void> {
  const { terminal } = invocation;
  const [single] = names.length === 1 ? names : [];
  if (single && flags.yes && !flags.dryRun && !flags.ignoreNotFound)
    return tearDownOne(invocation, offshoot, single, flags);

  const plans = await planAll(invocation, offshoot, names, flags);
  const [only] = single ? plans : [];
  const blockers = plans.flatMap((plan) => plan.blockers);
  if (flags.dryRun || blockers.length > 0) {
    if (blockers.length > 0) invocation.exitUnsuccessfully();
    terminal.document<Plan | JsonOutputs["teardownPlans"]>(only ?? { items: plans, blockers }, (shown) =>
      teardownsMarkdown("items" in shown ? shown.items : [shown]),
    );
    return terminal.show(plans, (shown, style) =>
      blocks(printAll(shown, style), only ? printVerdict(only, style) : []),
    );
  }
  if (!flags.yes && plans.length > 0) {
    terminal.note(plans, (shown, style) => [...printAll(shown, style), ""]);
    await invocation.confirm(`Tear down ${enumerate(plans.map(plannedName))}?`);
  }
  if (only) return tearDownOne(invocation, offshoot, plannedName(only), flags, flags.yes ? undefined : only);
  return tearDownSeveral(invocation, offshoot, plans, flags);
}

const HOW_TO_NAME =
  "Give NAME, or --project PROJECT --branch BRANCH, or select with --selector, --older-than or --stale.";

/** The branch that stands in for a name, if one does. */
function branchTarget(
  { terminal }: Invocation,
  names: string[],
  flags: Flags,
): { project: string; branch: string } | undefined {
  const { project } = flags;
  const fix = HOW_TO_NAME;
  if (names.length > 0 && (project ?? flags.branch) !== undefined)
    throw usageError("Both a name and a branch are given.", fix);
  if (names.length > 0) return undefined;
  if (project === undefined) throw usageError("No environment is named.", fix);
  const { branch } = branchAndCommit(terminal, flags, { needsCommit: false });
  if (branch === undefined) throw usageError("--project needs a branch.", fix);
  return { project, branch };
}

/** A request's pipeline does not take the environment of a long-lived branch, unless a flag names that branch. */
function outlivesRequest({ terminal }: Invocation, branch: string, flags: Flags): boolean {
  const reason = flags.branch === undefined ? readOrigin(process.env)?.longLived : undefined;
  if (!reason) return false;
  const note = `${branch} is ${reason}, so its environment stays. To tear it down all the same, name it with --branch.`;
  terminal.note(note, (line) => [line]);
  return true;
}

export function addTeardown(program: Command, invocation: Invocation): void {
  const command = program
    .command("teardown")
    .description("Delete environments, and wait until they are gone")
    .argument("[name...]", "the environments (the current Git branch's)", collectFilled)
    .option(
      "-p, --project <project>",
      "instead of a name: the environment of this project's branch; or narrows a selection",
      filled,
    )
    .option("-b, --branch <branch>", "that branch", filled)
    .option("--no-ci", noCiHelp)
    .option("--dry-run", "only show what would go")
    .option("-y, --yes", "do not ask; needed when there is no terminal")
    .option("--plan <digest>", "do exactly the plan with this digest, or nothing", filled)
    .option("--no-wait", "return once every deletion is requested")
    .option("--timeout <duration>", "how long to wait until all is gone (10m)", duration)
    .option("--reason <text>", "kept in the record")
    .option("--ignore-not-found", "pass over a name that does not exist")
    .action(async (given: string[], flags: Flags) => {
      const names = [...new Set(given)];
      const { reason, timeout } = flags;
      const selects = isSelection(flags, names[0] ?? flags.branch);
      if (flags.plan !== undefined && (selects || names.length > 1))
        throw usageError("A digest belongs to one environment.", "Give one name with --plan.");
      if (selects && flags.ignoreHold)
        throw usageError("A selection always leaves held environments alone.", "Give the name with --ignore-hold.");
      if (selects) return actOnSelection(invocation, { type: "teardown", reason, timeout }, flags);
      if (names.length === 0 && (flags.project ?? flags.branch) === undefined)
        names.push(await currentEnvironment(invocation, HOW_TO_NAME));
      const target = branchTarget(invocation, names, flags);
      if (!flags.yes && !flags.dryRun && !invocation.terminal.interactive)
        throw usageError(
          "A teardown must be confirmed, and there is no terminal to ask on.",
          "Add --yes, or add --dry-run to see what would go.",
        );
      const offshoot = await invocation.connect();
      if (target && !outlivesRequest(invocation, target.branch, flags))
        names.push(await environmentOfBranch(invocation.terminal, offshoot, target));
      await tearDown(invocation, offshoot, names, flags);
    });
  examples(
    addSelectionFlags(addHoldFlags(command)),
    "offshoot teardown review-1",
    "offshoot teardown review-1 review-2 --yes --ignore-not-found",
    "offshoot teardown --project shop --branch fix/login",
    "offshoot teardown -l team=checkout --older-than 14d --dry-run",
    "offshoot teardown --stale --config offshoot.yaml",
  );
}
