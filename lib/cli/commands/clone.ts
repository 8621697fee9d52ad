import type { Command } from "commander";
import {
  addPlanFlags,
  addRunFlags,
  collect,
  deployOptions,
  duration,
  environmentCommand,
  examples,
  filled,
  keyValues,
  type PlanFlags,
  type RunFlags,
} from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { deploy, preview } from "@/lib/cli/operation";

interface Flags extends PlanFlags, RunFlags {
  branch?: string;
  url?: string;
  label?: string[];
  ttl?: string;
  dryRun?: boolean;
}

export function addClone(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "clone")
    .summary("Make another environment with a copy of one's data")
    .description(
      "Make another environment with the same revision, parameters and generated passwords, and a copy of each volume. What writes to them is stopped for the copy.",
    )
    .argument("<new>", "the new environment", filled)
    .option("-b, --branch <branch>", "then deploy this branch over the copy, as an upgrade", filled)
    .option("--url <url>", "the clone's link", filled)
    .option("--label <key=value>", "label the clone (repeatable)", collect)
    .option("--ttl <duration>", "its lifetime, such as 3d", duration)
    .option("--dry-run", "only show the plan")
    .action(async (cloneFrom: string, name: string, flags: Flags) => {
      const { branch, url, ttl, ignoreHold } = flags;
      const labels = keyValues("--label", "team=checkout", flags.label);
      const request = { name, cloneFrom, branch, url, ttl, labels, options: { ...deployOptions(flags), ignoreHold } };
      const offshoot = await invocation.connect();
      const how = { ...flags, title: `Clone ${cloneFrom} to ${name}` };
      if (flags.dryRun) return preview(invocation, await offshoot.plan(request, invocation.signal), how);
      await deploy(invocation, offshoot, { type: "deploy", request: { ...request, digest: flags.plan } }, how);
    });
  const ignoreHold = addRunFlags(addPlanFlags(command)).options.find(({ long }) => long === "--ignore-hold");
  if (ignoreHold) ignoreHold.description = "stop the source for the copy, although it is held";
  examples(
    command,
    "offshoot clone review-1 bug-1234",
    "offshoot clone review-1 try-migration --branch fix/login --dry-run",
  );
}
