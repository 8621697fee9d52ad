import type { Command } from "commander";
import {
  addPlanFlags,
  addRunFlags,
  deployOptions,
  environmentCommand,
  examples,
  type PlanFlags,
  type RunFlags,
} from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import { deploy, preview, confirmed, type Deploy } from "@/lib/cli/operation";
import { addTarget, deployRequest, type TargetFlags } from "@/lib/cli/target";
import { objectLabel } from "@/lib/model/names";
import type { Plan } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";

export function addPlan(program: Command, invocation: Invocation): void {
  const command = addPlanFlags(addTarget(program.command("plan")))
    .description("Show what a deploy would change, and change nothing")
    .action(async (name: string | undefined, flags: TargetFlags & PlanFlags) => {
      const request = await deployRequest(name, flags, invocation);
      const offshoot = await invocation.connect();
      preview(invocation, await offshoot.plan(request, invocation.signal), flags);
    });
  examples(command, "offshoot plan review-1 -f deploy/", "offshoot plan --project shop --branch fix/login -o json");
}

export function addDeploy(program: Command, invocation: Invocation): void {
  const command = addRunFlags(addPlanFlags(addTarget(program.command("deploy"))))
    .summary("Launch or update an environment")
    .description(
      "Launch or update an environment, and follow its rollout. A name alone takes the environment's own source.",
    )
    .action(async (name: string | undefined, flags: TargetFlags & PlanFlags & RunFlags) => {
      const request = await deployRequest(name, flags, invocation);
      await deploy(invocation, await invocation.connect(), { type: "deploy", request }, flags);
    });
  examples(
    command,
    "offshoot deploy review-1 -f deploy/ --label team=checkout --ttl 3d",
    "offshoot deploy --project shop --branch fix/login --set DATASET=full",
    "offshoot deploy login-empty --project shop --branch fix/login --set DATASET=empty",
    "offshoot deploy review-1 -f ./chart --values review.yaml --set-value image.tag=1.2",
  );
}

export function addRedeploy(program: Command, invocation: Invocation): void {
  const command = addPlanFlags(environmentCommand(program, "redeploy"))
    .summary("Deploy the branch's newest commit again")
    .description(
      "Deploy the branch's newest commit, or the last revision if the manifests were given with -f, and restart what runs a moving tag.",
    )
    .option("--dry-run", "only show the plan")
    .action(async (name: string, flags: PlanFlags & RunFlags & { dryRun?: boolean }) => {
      const offshoot = await invocation.connect();
      const options = deployOptions(flags);
      const request = { options, digest: flags.plan };
      if (!flags.dryRun) return deploy(invocation, offshoot, { type: "redeploy", name, request }, flags);
      const plan = await offshoot.plan({ name, options: { ...options, redeploy: true } }, invocation.signal);
      preview(invocation, plan, flags);
    });
  examples(addRunFlags(command), "offshoot redeploy review-1", "offshoot redeploy review-1 --wait-for-image 15m");
}

type ResetFlags = PlanFlags & RunFlags & { dryRun?: boolean; yes?: boolean };

function questionFor({ environment, changes }: Plan): string {
  const data = changes.filter((change) => change.losesData).map(objectLabel);
  return `Reset ${environment}${data.length > 0 ? `, delete the data in ${enumerate(data)} for good` : ""}`;
}

export function addReset(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "reset")
    .summary("Start an environment over with empty volumes")
    .description("Start an environment over with empty volumes. Its commit, parameters and link stay.")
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

export function addCancel(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "cancel")
    .description("Stop an environment's running operation")
    .action(async (name: string) => {
      const offshoot = await invocation.connect();
      invocation.terminal.answer(await offshoot.cancel(name), ({ type, actor }, style) => [
        `${style.green("✓")} The ${type} of ${name} by ${actor} is cancelled`,
        `  offshoot status ${name}`,
      ]);
    });
  examples(command, "offshoot cancel review-1");
}
