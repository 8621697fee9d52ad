import { knownRow } from "@/lib/unmanaged/survey";
import type { Context } from "@/lib/operations/context";
import { actorMay, demand, demandOn, EVERYWHERE, notAllowed, storedRecord } from "@/lib/operations/permit";
import { whyNowhere, type Deed, type Subject } from "@/lib/model/access";
import { originOf } from "@/lib/model/names";
import type { Actor } from "@/lib/model/service";
import type { ServedOffshoot } from "@/lib/service/served";

/** What a rule has to work with. `inner` does whatever it is asked. */
export interface Call {
  context: Context;
  inner: ServedOffshoot;
}

/** Stands between a caller and one method: it refuses, or calls it and passes on what the caller may see. */
type Rule<Method> = Method extends (...args: infer Args) => infer Answer
  ? (call: Call, ...args: Args) => Answer
  : never;

export type Rules<Names extends keyof ServedOffshoot = keyof ServedOffshoot> = {
  [Name in Names]: Rule<ServedOffshoot[Name]>;
};

/** From the stored record. Another tool's environment has none, and belongs to the project of its `discover` rule. */
export async function subjectOf(context: Context, name: string): Promise<Subject | undefined> {
  return originOf(name) === "managed"
    ? storedRecord(context, name)
    : { project: knownRow(context, name)?.project ?? null };
}

export async function permit(context: Context, deed: Deed, name: string): Promise<void> {
  if (!actorMay(context.actor, deed, EVERYWHERE)) demandOn(context.actor, deed, name, await subjectOf(context, name));
}

export function demandSomewhere({ rights }: Actor, deed: Deed): void {
  const reason = rights && whyNowhere(rights, deed);
  if (reason) throw notAllowed(reason);
}

type Async = {
  [Name in keyof ServedOffshoot]: ReturnType<ServedOffshoot[Name]> extends Promise<unknown> ? Name : never;
};
type Method = (...args: unknown[]) => Promise<unknown>;

function after<Name extends Async[keyof Async]>(
  method: Name,
  check: (context: Context, first: string) => unknown,
): Rules[Name] {
  const rule = async ({ context, inner }: Call, ...args: [string, ...unknown[]]): Promise<unknown> => {
    await check(context, args[0]);
    return (inner[method] as Method)(...args);
  };
  // TypeScript cannot follow one method's arguments through a union of all of them.
  return rule as unknown as Rules[Name];
}

/** For a method whose first argument is an environment's name. */
export function onEnvironment<Name extends Async[keyof Async]>(method: Name, deed: Deed): Rules[Name] {
  return after(method, (context, name) => permit(context, deed, name));
}

/** For a method that concerns every project at once. */
export function everywhere<Name extends Async[keyof Async]>(method: Name, deed: Deed): Rules[Name] {
  return after(method, ({ actor }) => demand(actor, deed, EVERYWHERE));
}

/** For a list that has to leave out what the caller may not see before it counts and pages, and so does that itself. */
export function keepsToSight<Name extends Async[keyof Async]>(method: Name): Rules[Name] {
  return after(method, () => undefined);
}
