import type { Command } from "commander";
import { actOnSelection, type SelectionFlags } from "@/lib/cli/bulk";
import { collectFilled, examples } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";

export function addRecover(program: Command, invocation: Invocation): void {
  const command = program
    .command("recover")
    .summary("Take back environments whose records are lost")
    .description("Take back environments whose records are lost, at the commits that they run and with their data.")
    .argument("[name...]", "the environments (all leftovers)", collectFilled)
    .option("--dry-run", "only show what would change")
    .option("-y, --yes", "do not ask; needed when there is no terminal")
    .action(async (given: string[], flags: SelectionFlags) => {
      const names = [...new Set(given.map((name) => name.replace(/^(leftover_)?/, "leftover_")))];
      await actOnSelection(invocation, { type: "recover" }, { ...flags, stale: "leftover" }, names);
    });
  examples(command, "offshoot recover --dry-run", "offshoot recover review-1 review-2 --yes");
}
