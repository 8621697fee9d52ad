import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile, readdir } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { z } from "zod";
import { parse } from "yaml";
import { DeployRequest } from "@/lib/model/request";
import { outputOf } from "@/lib/programs/run";

/** Each has this path in the examples and in the data folder, and starts with its project's name. */
export const exampleRepositories = ["shop", "tickets/deploy", "tickets/web", "tickets/api"];

const AUTHOR = { name: "Offshoot example", email: "example@offshoot.invalid" };
const SECONDS_BETWEEN_COMMITS = 47 * 60;

const Edit = z.strictObject({ file: z.string(), from: z.string().optional(), to: z.string().optional() });
/** What happens to an example's environment beside its launch. `branches.yaml` of shop describes each. */
const Fate = z.object({
  daysAgo: z.number().optional(),
  deleted: z.boolean().optional(),
  later: z.enum(["sleep", "lose-record"]).optional(),
});
const Commit = z.strictObject({
  message: z.string(),
  edits: z.array(Edit).default([]),
  launch: z.record(z.string(), z.string()).optional(),
  env: DeployRequest.shape.env,
  ...Fate.shape,
});
const Branches = z.array(z.strictObject({ name: z.string(), commits: z.array(Commit) }));

export interface ExampleCommit extends Omit<z.infer<typeof Commit>, "edits" | "launch"> {
  branch: string;
  /** Every file, by its path. */
  files: ReadonlyMap<string, string>;
  /** The labels of the environment that a first start launches from it. */
  launch?: Record<string, string>;
}

/** A checkout on Windows may have other line ends than the edits expect. */
const readText = async (file: string): Promise<string> => (await readFile(file, "utf8")).replaceAll("\r\n", "\n");

async function readTree(folder: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files.set(relative(folder, path).replaceAll(sep, "/"), await readText(path));
  }
  return files;
}

function edit(files: Map<string, string>, { file, from, to }: z.infer<typeof Edit>): void {
  const text = files.get(file);
  if (to === undefined) files.delete(file);
  else if (from === undefined) files.set(file, to);
  else if (text?.includes(from))
    files.set(
      file,
      text.replace(from, () => to),
    );
  else throw new Error(`the example's ${file} does not have the text ${from}`);
}

/** The example's commits, oldest first. The first is the one that every branch starts from. */
async function readHistory(example: string): Promise<ExampleCommit[]> {
  const base = await readTree(join(example, "main"));
  return Branches.parse(parse(await readText(join(example, "branches.yaml")))).flatMap(({ name, commits }) => {
    const files = new Map(base);
    return commits.map(({ edits, ...commit }) => {
      for (const each of edits) edit(files, each);
      return { ...commit, branch: name, files: new Map(files) };
    });
  });
}

export const Launch = DeployRequest.extend(Fate.shape);
export type Launch = z.infer<typeof Launch>;

/** With none of the user's settings, such as signing, hooks or a GIT_DIR. */
function git(repository: string, args: string[], input?: string): Promise<string> {
  const env = { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot, GIT_CONFIG_NOSYSTEM: "1" };
  return outputOf("git", args, { cwd: repository, isolated: true, env, input });
}

/** The history in the format of `git fast-import`, which makes it in one run. */
function importStream(history: ExampleCommit[]): string {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}`;
  const commits = history.map(({ branch, message, files }, index) => {
    const time = Math.floor(Date.now() / 1000) - (history.length - index) * SECONDS_BETWEEN_COMMITS;
    const branchesOff = index > 0 && history[index - 1]?.branch !== branch;
    return [
      `commit refs/heads/${branch}`,
      `mark :${index + 1}`,
      `committer ${AUTHOR.name} <${AUTHOR.email}> ${time} +0000`,
      data(`${message}\n`),
      ...(branchesOff ? ["from :1"] : []),
      "deleteall",
      ...[...files].map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`),
      `get-mark :${index + 1}\n`,
    ].join("\n");
  });
  return commits.join("");
}

/** Makes an example's repository unless it is there. It holds a note of the environments to launch from it. */
export async function makeRepository(examples: string, data: string, path: string): Promise<void> {
  const [project] = path.split("/");
  const repository = join(data, path);
  if (existsSync(repository)) return;
  const history = await readHistory(join(examples, path));
  // An interrupted start must not leave half a repository under the real name.
  const partial = `${repository}.partial`;
  await rm(partial, { recursive: true, force: true });
  await mkdir(partial, { recursive: true });
  await git(partial, ["init", "--quiet"]);
  await git(partial, ["symbolic-ref", "HEAD", "refs/heads/main"]);
  // So that a commit works for someone who has never set up Git.
  await git(partial, ["config", "user.name", AUTHOR.name]);
  await git(partial, ["config", "user.email", AUTHOR.email]);
  const commits = (await git(partial, ["fast-import", "--quiet"], importStream(history))).split("\n");
  await git(partial, ["reset", "--quiet", "--hard"]);

  const launches = history.flatMap(({ launch, branch, env, ...commit }, index): Launch[] =>
    launch ? [{ project, branch, commit: commits[index], labels: launch, env, ...Fate.parse(commit) }] : [],
  );
  await writeFile(launchesFile(partial), JSON.stringify(launches));
  await rename(partial, repository);
}

export async function deleteBranch(repository: string, branch: string): Promise<void> {
  await git(repository, ["update-ref", "-d", `refs/heads/${branch}`]);
}

/** Lists the environments that are yet to be launched. It is removed when they have been. */
export function launchesFile(repository: string): string {
  return join(repository, ".git", "offshoot-launches.json");
}
