import type { Command } from "commander";
import {
  addPlanFlags,
  addRunFlags,
  deployOptions,
  examples,
  filled,
  type PlanFlags,
  type RunFlags,
} from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { confirmed, deploy, preview, type Deploy } from "@/lib/cli/operation";
import { usageError } from "@/lib/cli/usage";
import { objectLabel, type Plan } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";

type ResetFlags = PlanFlags & RunFlags & { dryRun?: boolean; yes?: boolean };

function questionFor({ environment, changes }: Plan): string {
  const data = changes.filter((change) => change.losesData).map(objectLabel);
  return `Reset ${environment}${data.length > 0 ? `, delete the data in ${enumerate(data)} for good` : ""}`;
}

export function addReset(program: Command, invocation: Invocation): void {
  const command = program
    .command("reset")
    .summary("Start an environment over with empty volumes")
    .description("Start an environment over with empty volumes. Its commit, parameters and link stay.")
    .argument("<name>", "the environment", filled)
    .option("--dry-run", "only show the plan")
    .option("-y, --yes", "do not ask; needed when there is no terminal")
    .action(async (name: string, flags: ResetFlags) => {
      if (!flags.yes && !flags.dryRun && !invocation.terminal.interactive)
        throw usageError(
          "A reset deletes stored data and must be confirmed, and there is no terminal to ask on.",
          "Add --yes, or add --dry-run to see what would go.",
        );
      const offshoot = await invocation.connect();
      const request = { name, options: { ...deployOptions(flags), reset: true } };
      const reset: Deploy = { type: "deploy", request: { ...request, digest: flags.plan } };
      const how = { ...flags, title: `Reset ${name}` };
      if (flags.yes && !flags.dryRun) return deploy(invocation, offshoot, reset, how);

      const plan = await offshoot.plan(request, invocation.signal);
      if (flags.dryRun || plan.blockers.length > 0) return preview(invocation, plan, how);
      const agreed = await confirmed(invocation, reset, plan, { ...how, question: questionFor(plan) });
      await deploy(invocation, offshoot, agreed, { ...how, previewed: true });
    });
  examples(addRunFlags(addPlanFlags(command)), "offshoot reset review-1 --dry-run", "offshoot reset review-1 --yes");
}
