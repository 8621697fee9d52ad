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
import { deploy, preview } from "@/lib/cli/operation";
import { addTarget, deployRequest, type TargetFlags } from "@/lib/cli/target";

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
  const command = addRunFlags(addPlanFlags(program.command("redeploy")).option("--dry-run", "only show the plan"))
    .summary("Deploy the branch's newest commit again")
    .description(
      "Deploy the branch's newest commit, or the last revision if the manifests were given with -f, and restart what runs a moving tag.",
    )
    .argument("<name>", "the environment", filled)
    .action(async (name: string, flags: PlanFlags & RunFlags & { dryRun?: boolean }) => {
      const offshoot = await invocation.connect();
      const options = deployOptions(flags);
      if (flags.dryRun)
        preview(
          invocation,
          await offshoot.plan({ name, options: { ...options, redeploy: true } }, invocation.signal),
          flags,
        );
      else
        await deploy(invocation, offshoot, { type: "redeploy", name, request: { options, digest: flags.plan } }, flags);
    });
  examples(command, "offshoot redeploy review-1", "offshoot redeploy review-1 --wait-for-image 15m");
}
