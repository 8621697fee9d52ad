import { uniqueName } from "@/lib/model/cluster-names";
import { allComponents } from "@/lib/model/component-commits";
import type { Environment } from "@/lib/model/environment";
import { refuse } from "@/lib/model/error";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";
import { runProgram } from "@/lib/programs/run";
import { listAll } from "./list-all";
import { type Invocation, usageError } from "./invocation";
import { readOrigin } from "./pipeline/origin";

async function git(args: string[], input?: string): Promise<string | undefined> {
  const options = { input, env: { GIT_NO_LAZY_FETCH: "1" }, timeoutMs: 10_000 };
  const result = await runProgram("git", args, options).catch(() => undefined);
  return result?.code === 0 ? result.stdout.trim() : undefined;
}

async function hasAnyCommit(commits: (string | null)[]): Promise<boolean> {
  const ids = commits.filter((id) => id && /^[0-9a-f]{7,64}$/i.test(id));
  return /^commit$/m.test((await git(["cat-file", "--batch-check=%(objecttype)"], `${ids.join("\n")}\n`)) ?? "");
}

/** Many repositories have a `main`. An environment is this one's if it runs, or has run, a commit that is here. */
async function isOfThisRepository(offshoot: Offshoot, environment: Environment): Promise<boolean> {
  const commitsOf = (of: Pick<Environment, "commit" | "source" | "components">): (string | null)[] => [
    of.commit,
    ...allComponents(of).map(({ commit }) => commit),
  ];
  if (await hasAnyCommit([...commitsOf(environment), environment.latestCommit])) return true;
  const { items } = await offshoot.history(uniqueName(environment));
  return hasAnyCommit(items.flatMap(commitsOf));
}

/** The environment of the branch that is checked out, for a command that was given no NAME. `fix` says how to give one. */
export async function currentEnvironment(
  invocation: Invocation,
  fix: string,
  missing: string = "No environment is named.",
): Promise<string> {
  // There, a missing name is nearly always a variable that was not set.
  const isPipeline = readOrigin(process.env) !== undefined;
  const branch = isPipeline
    ? undefined
    : (await git(["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
  if (!branch) {
    const why = isPipeline
      ? "A pipeline has to name it."
      : "In a Git checkout that is on a branch, it may be left out.";
    throw usageError(missing, `${fix} ${why}`);
  }
  const offshoot = await invocation.connect();
  const all = await listAll(offshoot, { q: branch });
  const named = all.filter((one) => one.managed && one.branch === branch && one.status !== "deleted");
  const verdicts = await Promise.all(named.map((one) => isOfThisRepository(offshoot, one)));
  const own = named.filter((_, index) => verdicts[index]);
  // One that has no commit cannot be told apart. A command that only looks can do no harm to another's.
  const found = own.length > 0 ? own : named.filter(({ commit }) => !commit || !invocation.changes);
  const names = enumerate((found.length > 0 ? found : named).map(uniqueName), 12);
  const [only, other] = found;
  if (other)
    refuse(
      "invalid",
      "several-environments",
      `The branch ${branch} has several environments: ${names}.`,
      "Name the one that you mean.",
    );
  if (!only && named.length > 0) {
    const message = `This checkout has none of the commits of ${names}, so that may be another repository's ${branch}.`;
    refuse("not-found", "no-branch-environment", message, "Run `git fetch`, or give the environment's name.");
  }
  if (!only) {
    const { projects } = await offshoot.overview();
    const project = (projects.length === 1 && projects[0]?.name) || "PROJECT";
    const launch = `Launch it with \`offshoot deploy --project ${project} --branch ${branch}\`, or name an environment.`;
    refuse("not-found", "no-branch-environment", `No environment is named, and the branch ${branch} has none.`, launch);
  }
  invocation.terminal.note(`The branch ${branch} runs as ${only.name}.`, (line, style) => [style.dim(line)]);
  return uniqueName(only);
}
