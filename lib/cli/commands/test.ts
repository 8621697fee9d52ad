import type { Command } from "commander";
import { environmentCommand, examples } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { runAndPrint } from "@/lib/cli/operation";
import { printResult } from "@/lib/cli/print/result";

export function addTest(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "test")
    .description("Run a chart's test hooks, and print their logs")
    .action(async (name: string) => {
      const result = await runAndPrint(invocation, await invocation.connect(), { type: "test", name }, { wait: true });
      invocation.terminal.answer(result, (shown, style) => ["", ...printResult(shown, style)]);
    });
  examples(command, "offshoot test review-1");
}
