import type { Command } from "commander";
import { examples, filled } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";

export function addCancel(program: Command, invocation: Invocation): void {
  const command = program
    .command("cancel")
    .description("Stop an environment's running operation")
    .argument("<name>", "the environment", filled)
    .action(async (name: string) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.cancel(name), ({ type, actor }, style) => [
        `${style.green("✓")} The ${type} of ${name} by ${actor} is cancelled`,
        `  offshoot status ${name}`,
      ]);
    });
  examples(command, "offshoot cancel review-1");
}
