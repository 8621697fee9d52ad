import { Option, type Command } from "commander";
import type { Terminal } from "@/lib/cli/terminal";
import { usageError } from "@/lib/cli/invocation";
import { shortCommit } from "@/lib/model/text";
import { readOrigin, type PipelineOrigin } from "./origin";

export interface BranchFlags {
  project?: string;
  branch?: string;
  commit?: string;
  file?: string[];
  /** False with --no-ci. */
  ci?: boolean;
}

type Taken = Pick<BranchFlags, "branch" | "commit">;

export const noCiHelp = "do not take the branch or commit from GitLab CI or GitHub Actions";

/**
 * What the flags leave open and the pipeline knows. Its commit goes only with its own branch. A project's branch that
 * is named by a flag may be another repository's, so that one gets no commit unless the job brings the files.
 */
export function takenFrom(origin: PipelineOrigin, { project, branch, commit, file }: BranchFlags): Taken {
  if (origin.fork && project !== undefined) {
    if (branch !== undefined) return {};
    throw usageError(
      `This pipeline is for a fork, whose branch could be mistaken for one of ${project}'s own.`,
      "Skip the job for forks. For a fork that you trust, give the environment's name, --branch and --commit yourself.",
    );
  }
  if (branch !== undefined && (branch !== origin.branch || !file)) return {};
  return {
    branch: branch === undefined ? origin.branch : undefined,
    commit: commit === undefined ? origin.commit : undefined,
  };
}

/** The flags' branch and commit, or else the pipeline's. It says what it took, since no flag shows it. */
export function branchAndCommit(terminal: Terminal, flags: BranchFlags, { needsCommit = true } = {}): Taken {
  const origin = flags.ci === false ? undefined : readOrigin(process.env);
  if (!origin) return { branch: flags.branch, commit: flags.commit };
  const taken = takenFrom(origin, flags);
  const branch = flags.branch ?? taken.branch;
  const commit = flags.commit ?? taken.commit;
  const said = [
    taken.branch && `branch ${taken.branch}`,
    needsCommit && taken.commit && `commit ${shortCommit(taken.commit)}`,
  ].filter(Boolean);
  const lacking = needsCommit && taken.branch && !commit ? " It does not say which commit; --commit does." : "";
  if (said.length > 0)
    terminal.note(`From ${origin.system}: ${said.join(", ")}.${lacking}`, (line, style) => [style.dim(line)]);
  return { branch, commit };
}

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
