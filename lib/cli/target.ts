import { existsSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import type { Command } from "commander";
import { OffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import type { DeployRequest } from "@/lib/model/request";
import { decodeText } from "@/lib/manifests/encoding";
import { currentEnvironment } from "./current-environment";
import {
  collect,
  deployOptions,
  duration,
  filled,
  keyValues,
  type PlanFlags,
  type RunFlags,
  collectFilled,
} from "./flags";
import { addHelmFlags, helmValues, type HelmFlags } from "./helm-flags";
import { type Invocation, usageError } from "./invocation";
import { serverAddress } from "./addresses";
import { branchAndCommit, noCiHelp, type BranchFlags } from "./pipeline/defaults";

export interface TargetFlags extends BranchFlags, HelmFlags {
  namespace?: string;
  clone?: boolean;
  set?: string[];
  secret?: string[];
  component?: string[];
  image?: string[];
  url?: string;
  label?: string[];
  ttl?: string;
}

export function addTarget(command: Command): Command {
  command
    .argument("[name]", "the environment; a project's branch has a name by default", filled)
    .optionsGroup("What to deploy:")
    .option("-f, --file <path...>", "files, folders, Kustomizations or charts, or - for standard input", collectFilled)
    .option("-p, --project <project>", "a project of offshoot.yaml", filled)
    .option("-b, --branch <branch>", "its branch or tag", filled)
    .option("--commit <sha>", "the commit (the branch's newest)", filled)
    .option(
      "--component <name=ref>",
      "set a component to a branch, tag or commit; NAME= clears that (repeatable)",
      collect,
    )
    .option("--no-clone", "launch with empty volumes, although the project has cloneFrom")
    .option("--no-ci", noCiHelp)
    .option("-n, --namespace <namespace>", "share this existing namespace, instead of making one", filled)
    .option("--set <key[=value]>", "a variable; with no value, it is read from the shell's (repeatable)", collect)
    .option("--secret <key[=value]>", "the same, for a value that is never shown (repeatable)", collect)
    .option("--image <name=reference>", "rewrite an image, for this commit (repeatable)", collect)
    .option("--url <url>", "the environment's link")
    .option("--label <key=value>", "label the environment (repeatable)", collect)
    .option("--ttl <duration>", "its lifetime, such as 3d", duration);
  return addHelmFlags(command);
}

function withShellValue(flag: string, item: string): string {
  if (item.includes("=")) return item;
  const value = Object.hasOwn(process.env, item) ? process.env[item] : undefined;
  if (value !== undefined) return `${item}=${value}`;
  throw usageError(
    `${flag} ${item} takes its value from the variable ${item}, which is not set.`,
    `Export it first, or write ${flag} ${item}=VALUE.`,
  );
}

function variables(flag: string, items: string[] | undefined): Record<string, string> | undefined {
  const assignments = items?.map((item) => withShellValue(flag, item));
  return keyValues(flag, "KEY=VALUE", assignments);
}

async function readStandardInput(signal: AbortSignal): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(signal, process.stdin)) {
    chunks.push(chunk);
    if ((size += chunk.length) > limits.manifestBytes)
      throw new OffshootError({
        class: "too-large",
        code: "too-large",
        message: `Standard input holds more than the limit of ${limits.manifestBytes / 2 ** 20} MiB of manifests.`,
        fix: "Check what is piped in, or split it over several environments.",
      });
  }
  return Buffer.concat(chunks);
}

/** Paths are left for the engine to read, unless it runs elsewhere or standard input is among them. */
async function manifests(
  paths: string[],
  signal: AbortSignal,
  addresses: string[] | undefined,
): Promise<Pick<DeployRequest, "files" | "paths">> {
  if (paths.length === 0) return {};
  if (!paths.includes("-") && serverAddress() === undefined) return { paths };
  const { readManifestFiles } = await import("@/lib/manifests/files");
  const onDisk = paths.filter((path) => path !== "-");
  const files = onDisk.length > 0 ? await readManifestFiles(onDisk, undefined, { signal, addresses }) : [];
  if (paths.includes("-")) files.push({ path: "(standard input)", text: decodeText(await readStandardInput(signal)) });
  return { files };
}

export async function deployRequest(
  givenName: string | undefined,
  flags: TargetFlags & PlanFlags & Partial<RunFlags>,
  invocation: Invocation,
): Promise<DeployRequest> {
  const { signal, terminal } = invocation;
  const { project, namespace, url, ttl } = flags;
  const paths = [...(flags.file ?? [])];
  const last = paths.at(-1) ?? "";
  // In `deploy -f k8s review-1`, -f has taken the name too.
  const nameIsLast = project === undefined && paths.length > 1 && /^\w[-\w]*$/.test(last) && !existsSync(last);
  let name = givenName ?? (nameIsLast ? paths.pop() : undefined);
  if (name === undefined && project === undefined) {
    const fix = "Give NAME -f PATH, or --project PROJECT --branch BRANCH.";
    // The checkout's environment must not be moved to a branch that was meant to be launched.
    if (flags.branch !== undefined) throw usageError("No environment is named.", fix);
    name = await currentEnvironment(invocation, fix);
  }
  // A name alone stands for the environment's own branch, whichever pipeline asks.
  const { branch, commit } = project === undefined && paths.length === 0 ? flags : branchAndCommit(terminal, flags);
  if (name === undefined && branch === undefined)
    throw usageError("--project needs a branch.", `Add --branch BRANCH. \`offshoot branches ${project}\` lists them.`);
  return {
    name,
    project,
    branch,
    commit,
    components: keyValues("--component", "api=release", flags.component),
    cloneFrom: flags.clone === false ? null : undefined,
    namespace,
    url: url || undefined,
    ttl,
    digest: flags.plan,
    parameters: variables("--set", flags.set),
    secrets: variables("--secret", flags.secret),
    labels: keyValues("--label", "team=checkout", flags.label),
    options: {
      ...deployOptions(flags),
      helm: await helmValues(flags),
      // An upload's remote bases are fetched here. What a server fetches is up to its project.
      allowAddresses: serverAddress() === undefined || paths.length === 0 ? flags.allowAddress : undefined,
      images: keyValues("--image", "acme/web=acme/web:1.2", flags.image),
    },
    ...(await manifests(paths, signal, flags.allowAddress)),
  };
}
