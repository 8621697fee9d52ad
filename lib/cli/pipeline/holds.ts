import { Option, type Command } from "commander";
import { readOrigin } from "./origin";

export interface HoldFlags {
  unlessHeld?: boolean;
  ignoreHold?: boolean;
}

export function addHoldFlags(command: Command): Command {
  return command
    .option("--unless-held", "refuse if somebody holds it, as is the default in GitLab CI and GitHub Actions")
    .addOption(new Option("--ignore-hold", "in a pipeline, go on although it is held").conflicts("unlessHeld"));
}

/** A pipeline's job is how a push or a merge reaches the environment, and nobody is there to read a warning. */
export function unlessHeld(flags: HoldFlags): true | undefined {
  return flags.unlessHeld || (!flags.ignoreHold && readOrigin(process.env)) ? true : undefined;
}
