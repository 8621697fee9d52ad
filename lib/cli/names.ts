import type { EnvironmentList } from "@/lib/model/environment";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { titleOf } from "@/lib/model/names";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";
import { DNS_LABEL, environmentName } from "@/lib/sources/names";
import { listAll } from "./list-all";
import type { Terminal } from "./terminal";

/** The first of the names that no environment has, and what a search for it finds. */
async function firstMissing(
  offshoot: Offshoot,
  names: string[],
  onlyInvalid: boolean,
): Promise<{ given: string; listed: EnvironmentList } | undefined> {
  for (const given of names.filter((name) => name !== "" && !(onlyInvalid && DNS_LABEL.test(name)))) {
    const listed = await offshoot.list({ q: given });
    if (!listed.items.some(({ name }) => name === given)) return { given, listed };
  }
  return undefined;
}

/**
 * People know an environment by its branch or a part of its name, and an unmanaged one by its label or its namespace.
 * That is only ever suggested, so that a pipeline which tears down a name of its own never takes another.
 */
export async function suggestFullName(offshoot: Offshoot, names: string[], error: unknown): Promise<never> {
  if (!isOffshootError(error) || !["no-such-environment", "bad-name"].includes(error.code)) throw error;
  const missing = await firstMissing(offshoot, names, error.code === "bad-name").catch(() => undefined);
  if (!missing) throw error;
  const { given, listed } = missing;
  const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);
  const unmanaged = listed.items.filter(({ name, managed }) => !managed && titleOf({ name, branch: null }) === given);
  const ofBranch = listed.items.filter(({ branch }) => branch === given);
  const alike = listed.items.filter(({ name, branch }) => name.includes(given) || branch?.includes(given));
  if (unmanaged.length + alike.length === 0) throw error;
  const fix =
    unmanaged.length > 0
      ? `Another tool made one. To mean that, give its full name: ${enumerate(namesOf(unmanaged))}.`
      : ofBranch.length > 0
        ? `That is a branch. Give its environment's name: ${enumerate(namesOf(ofBranch))}.`
        : `Give the whole name. These are like it: ${enumerate(namesOf(alike))}.`;
  throw new OffshootError({ class: error.class, code: error.code, message: error.message, fix });
}

/**
 * The name that a deploy of this branch uses. It takes neither the project's configuration nor its remote, since a
 * stop job runs with no checkout and after the branch has gone.
 */
export async function environmentOfBranch(
  terminal: Terminal,
  offshoot: Offshoot,
  { project, branch }: { project: string; branch: string },
): Promise<string> {
  const [{ projects }, environments] = await Promise.all([offshoot.overview(), listAll(offshoot, { project })]);
  const known = projects.map(({ name }) => name);
  // With --ignore-not-found, a misspelt project would otherwise pass for a branch that was never launched.
  if (environments.length === 0 && known.length > 0 && !known.includes(project))
    throw new OffshootError({
      class: "not-found",
      code: "unknown-project",
      message: `There is no project named ${project}.`,
      fix: `Use one of: ${enumerate(known, 20)}.`,
    });
  const name = environmentName({ name: project }, branch);
  const others = environments.filter((each) => each.branch === branch && each.name !== name).map((each) => each.name);
  if (others.length > 0)
    terminal.note(`${branch} also runs as ${enumerate(others)}. Those go only by name.`, (line) => [line]);
  return name;
}
