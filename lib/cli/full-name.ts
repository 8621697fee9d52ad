import { isOffshootError, OffshootError } from "@/lib/model/error";
import { titleOf } from "@/lib/model/names";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";

/**
 * People know an environment by its branch or a part of its name, and an unmanaged one by its label or its namespace.
 * That is only ever suggested, so that a pipeline which tears down a name of its own never takes another.
 */
export async function suggestFullName(offshoot: Offshoot, names: string[], error: unknown): Promise<never> {
  if (!isOffshootError(error) || !["no-such-environment", "bad-name"].includes(error.code)) throw error;
  const given = names.find((name) => error.message.includes(` ${name}.`) || error.message.includes(`"${name}"`));
  const listed = given ? await offshoot.list({ q: given }).catch(() => undefined) : undefined;
  if (!given || !listed) throw error;
  const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);
  const others = listed.items.filter(({ name, managed }) => !managed && titleOf({ name, branch: null }) === given);
  const ofBranch = listed.items.filter(({ branch }) => branch === given);
  const alike = listed.items.filter(({ name, branch }) => name.includes(given) || branch?.includes(given));
  if (others.length + alike.length === 0) throw error;
  const fix =
    others.length > 0
      ? `Another tool made one. To mean that, give its full name: ${enumerate(namesOf(others))}.`
      : ofBranch.length > 0
        ? `That is a branch. Give its environment's name: ${enumerate(namesOf(ofBranch))}.`
        : `Give the whole name. These are like it: ${enumerate(namesOf(alike))}.`;
  throw new OffshootError({ class: error.class, code: error.code, message: error.message, fix });
}
