import { InvalidArgumentError, type Command } from "commander";
import { parseDuration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import type { DeployOptions } from "@/lib/model/request";
import { addHoldFlags, unlessHeld, type HoldFlags } from "@/lib/cli/pipeline/defaults";
import { usageError } from "./invocation";
import { allowOmittedName, type LacksName } from "./omitted-name";

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function collectFilled(value: string, earlier?: string[]): string[] {
  return collect(filled(value), earlier);
}

function collectList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((item) => item.trim())].filter(Boolean);
}

export function duration(text: string): string {
  try {
    parseDuration(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(toOffshootError(error).fix);
  }
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** An empty value is nearly always a variable that the pipeline did not set, and must not pass for "left out". */
export function filled(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("It is empty. If it comes from a variable, check that the variable is set.");
}

/** Splits each at its first `=`. */
export function keyValues(flag: string, form: string, items: string[] | undefined): Record<string, string> | undefined {
  const entries = items?.map((item) => {
    const position = item.indexOf("=");
    if (position < 1) throw usageError(`${flag} needs a name before an equals sign.`, `Write ${flag} ${form}.`);
    return [item.slice(0, position), item.slice(position + 1)];
  });
  return entries && Object.fromEntries(entries);
}

export interface PlanFlags extends Pick<DeployOptions, "replace" | "adopt" | "adoptSelector" | "resetDrift"> {
  prune: boolean;
  allowKind?: string[];
  allowNamespace?: string[];
  verbose?: boolean;
}

export function addPlanFlags(command: Command): Command {
  return command
    .optionsGroup("What it may do:")
    .option("--replace", "delete and create objects whose immutable fields changed")
    .option("--adopt", "take over objects that someone else made")
    .option("--adopt-selector <labels>", "take over every object with these labels", filled)
    .option("--reset-drift", "remove fields that were added by hand")
    .option("--no-prune", "keep objects that have left the manifests")
    .option("--allow-kind <kind>", "allow a cluster-scoped kind (repeatable)", collectList)
    .option("--allow-namespace <namespace>", "allow objects in another namespace (repeatable)", collectList)
    .optionsGroup("Options:")
    .option("-v, --verbose", "show everything: unchanged objects, the whole of new ones, and long lists and diffs");
}

export interface RunFlags extends HoldFlags, Pick<DeployOptions, "approve" | "timeout" | "waitForImage"> {
  plan?: string;
  wait: boolean;
  failFast: boolean;
  dotenv?: string;
}

export function addRunFlags(command: Command): Command {
  return addHoldFlags(command)
    .option("--plan <digest>", "do exactly the plan with this digest, or nothing", filled)
    .option("--approve <commit>", "approve this commit of a fork's request, by its full id", filled)
    .option("--dotenv <file>", "write the environment's name and link there, for a dotenv report", filled)
    .optionsGroup("Waiting:")
    .option("--no-wait", "return once everything is applied and pruned")
    .option("--timeout <duration>", "how long the rollout may take (10m, or the project's)", duration)
    .option("--no-fail-fast", "wait for the timeout, even if a problem looks final")
    .option("--wait-for-image <duration>", "how long to wait for an image that is not pushed yet", duration);
}

/** A flag that was not given is left out, so that the project's setting holds. */
export function deployOptions(flags: PlanFlags & Partial<RunFlags>): DeployOptions {
  return {
    replace: flags.replace,
    adopt: flags.adopt,
    adoptSelector: flags.adoptSelector,
    resetDrift: flags.resetDrift,
    prune: flags.prune ? undefined : false,
    allowKinds: flags.allowKind,
    allowNamespaces: flags.allowNamespace,
    approve: flags.approve,
    timeout: flags.timeout,
    failFast: flags.failFast === false ? false : undefined,
    waitForImage: flags.waitForImage,
    unlessHeld: unlessHeld(flags),
  };
}

/** A command whose first argument is an environment's name, which a Git checkout can stand in for. */
export function environmentCommand(program: Command, name: string, lacksName?: LacksName): Command {
  const command = program.command(name).argument("[name]", "the environment (the current Git branch's)", filled);
  return allowOmittedName(command, lacksName);
}

export function examples(command: Command, ...lines: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`);
}
