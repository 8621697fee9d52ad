import type { Command } from "commander";
import { collectFilled, duration, environmentCommand, examples, filled } from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import type { LacksName } from "@/lib/cli/omitted-name";
import { confirmed, deploy, preview, type Deploy } from "@/lib/cli/operation";
import { addHoldFlags, unlessHeld, type HoldFlags } from "@/lib/cli/pipeline/defaults";
import { printEnv } from "@/lib/cli/print/env";
import { readSecret } from "@/lib/cli/secret-input";
import type { EnvChange, EnvList } from "@/lib/model/env";
import { objectLabel } from "@/lib/model/names";
import { chooseWorkload, hasWorkloadKind, refOfLabel } from "@/lib/model/workload-name";

interface Flags extends HoldFlags {
  container?: string;
  secret?: string[];
  dryRun?: boolean;
  yes?: boolean;
  plan?: string;
  replace?: boolean;
  wait: boolean;
  timeout?: string;
}

const isChange = (word: string): boolean => word.includes("=") || word.endsWith("-");

/** A word alone is NAME. Before a change, or with --secret, it is WORKLOAD. */
const lacksName: LacksName = ([first, second], { secret }) =>
  first === undefined ||
  hasWorkloadKind(first) ||
  (second === undefined ? Boolean(secret) || isChange(first) : isChange(second));

function parseChange(word: string): Pick<EnvChange, "name" | "value"> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(word) ?? /^([^=]+)-$/.exec(word) ?? [];
  if (name) return { name, value: value ?? null };
  throw usageError("A change is neither KEY=VALUE nor KEY-.", "Quote a value that has spaces: 'GREETING=hello you'.");
}

function narrowed(all: EnvList, wanted: string | undefined, container: string | undefined): EnvList {
  const labels = [...new Set([...all.workloads, ...all.overrides].map(({ workload }) => workload))];
  const chosen = wanted && objectLabel(chooseWorkload(all.environment, labels.map(refOfLabel), wanted));
  const isChosen = ({ workload }: { workload: string }): boolean => !chosen || workload === chosen;
  const isIn = (one: { container?: string }): boolean => !container || (one.container ?? container) === container;
  const workloads = all.workloads.filter(isChosen).map((one) => ({ ...one, variables: one.variables.filter(isIn) }));
  return { ...all, workloads, overrides: all.overrides.filter(isChosen).filter(isIn) };
}

async function change(invocation: Invocation, name: string, env: EnvChange[], flags: Flags): Promise<void> {
  const offshoot = await invocation.connect();
  const options = { replace: flags.replace, timeout: flags.timeout, unlessHeld: unlessHeld(flags) };
  const command: Deploy = { type: "deploy", request: { name, env, options, digest: flags.plan } };
  const how = { wait: flags.wait, title: `Change the variables of ${name}` };
  const asks = invocation.terminal.interactive && !flags.yes && flags.plan === undefined;
  if (!asks && !flags.dryRun) return deploy(invocation, offshoot, command, how);

  const plan = await offshoot.plan({ name, env, options }, invocation.signal);
  if (flags.dryRun || plan.blockers.length > 0) return preview(invocation, plan, how);
  await deploy(invocation, offshoot, await confirmed(invocation, command, plan, how), { ...how, previewed: true });
}

export function addEnv(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "env", lacksName)
    .summary("List variables, or set them without a commit")
    .description("List an environment's variables, or set a workload's over its manifest, until they are removed.")
    .argument("[workload]", "such as api or Deployment/api", filled)
    .argument("[change...]", "KEY=VALUE sets one, and KEY- goes back to the manifest")
    .option("-c, --container <name>", "only this container (all but init containers)", filled)
    .option(
      "--secret <key>",
      "set one that is never shown: exported, piped in or asked for (repeatable)",
      collectFilled,
    )
    .option("--dry-run", "only show the plan")
    .option("-y, --yes", "do not ask on a terminal")
    .option("--plan <digest>", "do exactly the plan with this digest, or nothing", filled)
    .option("--replace", "delete and create a workload that cannot be changed, such as a Pod")
    .option("--no-wait", "return once it is applied")
    .option("--timeout <duration>", "how long the rollout may take (10m, or the project's)", duration)
    .action(async (name: string, workload: string | undefined, words: string[], flags: Flags) => {
      const { container, secret = [] } = flags;
      if (secret.some((key) => key.includes("=")))
        throw usageError(
          "--secret takes only a name, so that its value stays out of the shell's history.",
          "Write --secret KEY, and export KEY, pipe the value in, or type it when asked.",
        );
      if (words.length + secret.length === 0 && !(workload && isChange(workload))) {
        const all = await (await invocation.connect()).env(name);
        return invocation.terminal.answer(narrowed(all, workload, container), printEnv);
      }
      if (!workload || isChange(workload))
        throw usageError("No workload is named.", "Write offshoot env NAME WORKLOAD KEY=VALUE.");
      const env: EnvChange[] = words.map((word) => ({ workload, container, ...parseChange(word) }));
      for (const key of secret)
        env.push({ workload, container, name: key, value: await readSecret(invocation, key), secret: true });
      await change(invocation, name, env, flags);
    });
  examples(
    addHoldFlags(command),
    "offshoot env review-1",
    "offshoot env review-1 api LOG_LEVEL=debug",
    "offshoot env review-1 api --secret STRIPE_KEY",
    "offshoot env review-1 api LOG_LEVEL-",
  );
}
