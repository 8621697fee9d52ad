import type { Command } from "commander";
import { duration, environmentCommand, examples, filled } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { runAndPrint } from "@/lib/cli/operation";
import { printProblems } from "@/lib/cli/print/problem";
import { blocks, type Style } from "@/lib/cli/print/style";
import type { Result } from "@/lib/model/request";

function printOutcome({ environment, operation, problems }: Result, style: Style): string[] {
  const conclusion =
    operation.outcome === "passed"
      ? `${style.green("✓")} ${style.bold(`${operation.reason} of ${environment} succeeded`)}`
      : style.red(`${operation.reason} of ${environment} did not succeed.`);
  return blocks(printProblems(problems, style), [conclusion]);
}

export function addRun(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "run")
    .summary("Run a Job or a CronJob again, and print its log")
    .description(
      "Run a Job or a CronJob of the current revision once, and print its log. It exits with 1 if that fails.",
    )
    .argument("<job>", "such as job/seed or cronjob/report", filled)
    .option("--timeout <duration>", "how long it may take (as long as a rollout)", duration)
    .action(async (name: string, workload: string, { timeout }: { timeout?: string }) => {
      const run = { type: "run", name, request: { workload, timeout } } as const;
      const result = await runAndPrint(invocation, await invocation.connect(), run, { wait: true });
      invocation.terminal.document(result);
      // Standard output has only the log.
      invocation.terminal.note(result, printOutcome);
    });
  examples(command, "offshoot run review-1 job/seed", "offshoot run review-1 cronjob/report --timeout 30m");
}
