import { isOffshootError, OffshootError } from "@/lib/model/error";
import { titleOf } from "@/lib/model/names";
import type { Offshoot } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";

/**
 * People know an unmanaged environment by its label or its namespace. That is only ever suggested, so that a
 * pipeline which tears down a name of its own never takes another tool's.
 */
export async function suggestFullName(offshoot: Offshoot, names: string[], error: unknown): Promise<never> {
  if (!isOffshootError(error) || error.code !== "no-such-environment") throw error;
  const given = names.find((name) => error.message.includes(` ${name}.`));
  const listed = given ? await offshoot.list({ q: given }).catch(() => undefined) : undefined;
  const meant = listed?.items.filter(({ name, managed }) => !managed && titleOf({ name, branch: null }) === given);
  if (!meant?.length) throw error;
  const fix = `Another tool made one. To mean that, give its full name: ${enumerate(meant.map(({ name }) => name))}.`;
  throw new OffshootError({ class: error.class, code: error.code, message: error.message, fix });
}
