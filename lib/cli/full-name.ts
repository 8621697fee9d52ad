import type { EnvironmentList } from "@/lib/model/environment";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { titleOf } from "@/lib/model/names";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";
import { DNS_LABEL } from "@/lib/sources/names";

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
