import { InvalidArgumentError, Option, type Command } from "commander";
import { actOnSelection, addSelectionFlags, isSelection, requireName, type SelectionFlags } from "@/lib/cli/bulk";
import { duration, environmentCommand, examples, filled } from "@/lib/cli/flags";
import { exitCodes, type Invocation, usageError } from "@/lib/cli/invocation";
import { printLifetime, printPass } from "@/lib/cli/print/expiry";
import { printWarnings } from "@/lib/cli/print/problem";
import { DEFAULT_HOLD, HoldRequest, LONGEST_HOLD, type ReleaseRequest } from "@/lib/model/hold";

function moment(text: string): string {
  const whole = text.replace(/(T\d\d:\d\d)(?=[Z+-])/, "$1:00");
  if (HoldRequest.shape.until.safeParse(whole).success) return whole;
  throw new InvalidArgumentError("Write a time with its zone, such as 2030-01-31T17:00Z or 2030-01-31T17:00+01:00.");
}

export function addExtend(program: Command, invocation: Invocation): void {
  const command = program
    .command("extend")
    .summary("Put an environment's expiry off")
    .description("Put an environment's expiry off. Without a duration, its whole lifetime starts again.")
    .argument("[name]", "the environment (the current Git branch's)", filled)
    .argument("[duration]", "the same as --by", duration)
    .option("--by <duration>", "add this to the time that is left", duration)
    .action(async (named: string | undefined, given: string | undefined, flags: SelectionFlags & { by?: string }) => {
      if (isSelection(flags, named)) return actOnSelection(invocation, { type: "extend", by: flags.by }, flags);
      const name = await requireName(invocation, named, flags);
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.extend(name, { by: flags.by ?? given }), printLifetime);
    });
  examples(addSelectionFlags(command), "offshoot extend review-1 --by 2d", "offshoot extend -l team=checkout --yes");
}

export function addHold(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "hold")
    .description("Keep pushes, expiry and bulk actions away from an environment")
    .requiredOption("--reason <text>", "what others should know", filled)
    .option("--for <duration>", `how long (${DEFAULT_HOLD}, and at most ${LONGEST_HOLD})`, duration)
    .addOption(new Option("--until <time>", "when it ends").argParser(moment).conflicts("for"))
    .addOption(new Option("--pin", "keep it for good; pushes are still deployed").conflicts(["for", "until"]))
    .action(async (name: string, flags: HoldRequest) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.hold(name, flags), printLifetime);
    });
  examples(
    command,
    'offshoot hold review-1 --reason "Testing checkout" --for 4h',
    'offshoot hold shop-main --reason "Shared by everyone" --pin',
  );
}

export function addRelease(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "release")
    .description("End an environment's hold")
    .option("--pin", "take its pin away instead")
    .action(async (name: string, flags: ReleaseRequest) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.release(name, flags), (shown, style) => [
        `${shown.name} is not ${flags.pin ? "pinned" : "held"} now.`,
        ...printLifetime(shown, style),
      ]);
    });
  examples(command, "offshoot release review-1", "offshoot release shop-main --pin");
}

export function addCleanup(program: Command, invocation: Invocation): void {
  const command = program
    .command("cleanup")
    .summary("Remove what has expired, as a server does by itself")
    .description("Do one pass of expiry, for a cron job: warn owners, put to sleep what has volumes, remove the rest.")
    .option("--dry-run", "only show what it would do")
    .addOption(
      new Option("--approve <digest>", "let the environments go that the brake has stopped")
        .argParser(filled)
        .conflicts("dryRun"),
    )
    .action(async ({ dryRun, approve }: { dryRun?: boolean; approve?: string }) => {
      if (invocation.options.cluster !== undefined)
        throw usageError(
          "A pass covers every cluster.",
          "Leave out --cluster, or work straight on one with --context.",
        );
      const offshoot = await invocation.connect();
      if (approve !== undefined) {
        await offshoot.approveBrake(approve);
        invocation.started.add({});
      }
      const result = await offshoot.expiryPass({ dryRun });
      invocation.terminal.note(result.warnings ?? [], printWarnings);
      invocation.terminal.answer(result, printPass);
      const outcomes = new Set(result.items.map(({ outcome }) => outcome));
      if (outcomes.has("done") || outcomes.has("started")) invocation.started.add(result);
      if (outcomes.has("failed") || result.warnings) invocation.exitCode = exitCodes.failed;
      else if (result.brake) invocation.exitUnsuccessfully();
    });
  examples(command, "offshoot cleanup --dry-run", "offshoot cleanup --config offshoot.yaml -o json").addHelpText(
    "after",
    "\nTo choose what goes by label or age, see `offshoot teardown --help`.",
  );
}
