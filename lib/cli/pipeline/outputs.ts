import { constants } from "node:fs";
import { access, appendFile, readFile, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import { linkOf } from "@/lib/cli/addresses";
import type { Result } from "@/lib/model/request";

type Outcome = Pick<Result, "environment" | "namespace" | "url" | "status" | "revision">;

/** GitLab hands these to later jobs, so none may be a variable that Offshoot reads, as OFFSHOOT_NAMESPACE is. */
const dotenvNames: [keyof Outcome | "link", string][] = [
  ["environment", "OFFSHOOT_ENVIRONMENT"],
  ["url", "OFFSHOOT_ENVIRONMENT_URL"],
  ["link", "OFFSHOOT_ENVIRONMENT_LINK"],
  ["namespace", "OFFSHOOT_ENVIRONMENT_NAMESPACE"],
  ["status", "OFFSHOOT_ENVIRONMENT_STATUS"],
  ["revision", "OFFSHOOT_ENVIRONMENT_REVISION"],
];

/**
 * A dotenv report has no quoting, and a branch can choose an address. Percent-encoded, it leads to the same place
 * and can neither start a line nor name a variable for the pipeline to expand.
 */
function oneLine(value: string | number | null): string {
  return String(value ?? "").replace(/[^\w.~:/?#[\]@&=+,%\p{L}\p{N}-]/gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

function valueOf(outcome: Outcome, key: keyof Outcome | "link"): string {
  return oneLine(key === "link" ? linkOf(outcome.environment, outcome.url) : outcome[key]);
}

/** Keeps the job's own variables, and leaves no empty line, which GitLab refuses. */
export function dotenvText(existing: string, outcome: Outcome): string {
  const kept = existing
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "" && !dotenvNames.some(([, name]) => line.startsWith(`${name}=`)));
  return [...kept, ...dotenvNames.map(([key, name]) => `${name}=${valueOf(outcome, key)}`), ""].join("\n");
}

function stepOutputText(outcome: Outcome): string {
  return dotenvNames.map(([key]) => `${key}=${valueOf(outcome, key)}\n`).join("");
}

function reasonOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : String(error);
}

/** Before the deploy, so that a wrong path changes nothing. */
export async function checkDotenv(path: string | undefined): Promise<void> {
  if (path === undefined) return;
  const found = await stat(path).catch(() => undefined);
  const fault = found?.isDirectory()
    ? "it is a folder"
    : await access(found ? path : `${dirname(path)}/.`, constants.W_OK).then(() => undefined, reasonOf);
  if (fault)
    throw usageError(`--dotenv cannot write ${path} (${fault}).`, "Name a file in a folder that the job may write to.");
}

async function writeDotenv(path: string, outcome: Outcome): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  await writeFile(path, dotenvText(found?.isFile() ? await readFile(path, "utf8") : "", outcome));
}

/** Also after a failed rollout, since that environment is there to be looked at. */
export async function writeOutputs(invocation: Invocation, outcome: Outcome, dotenv?: string): Promise<void> {
  const complain = (path: string, error: unknown): void =>
    invocation.terminal.note(`The link could not be written to ${path} (${reasonOf(error)}).`, (line, style) => [
      style.yellow(line),
    ]);
  const stepOutput = process.env.GITHUB_OUTPUT;
  // Nobody asked for this one, so it does not fail the job.
  if (stepOutput)
    await appendFile(stepOutput, stepOutputText(outcome)).catch((error: unknown) => complain(stepOutput, error));
  if (dotenv === undefined) return;
  await writeDotenv(dotenv, outcome).catch((error: unknown) => {
    complain(dotenv, error);
    invocation.exitUnsuccessfully();
  });
}
