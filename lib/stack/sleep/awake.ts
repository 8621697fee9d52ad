import { z } from "zod";
import { cloneJson } from "@/lib/kube/json";
import type { KubeObject, ManagedFieldsEntry } from "@/lib/kube/object";
import { removeAt, setAt, valueAt } from "@/lib/kube/path";
import { childKeys, has, membersOf, setOf, type Member } from "@/lib/stack/fields/field-set";
import { entriesOf, isOurEntry } from "@/lib/stack/fields/managers";

export const SLEEP_MANAGER = "offshoot-sleep";
/** The annotation with what sleep overwrote. One request writes both, so no crash can lose a value. */
export const ASLEEP = "offshoot.dev/asleep";

const Owner = z.object({
  manager: z.string().optional(),
  operation: z.enum(["Apply", "Update"]).optional(),
  apiVersion: z.string().optional(),
  subresource: z.string().optional(),
  time: z.string().optional(),
});
type Owner = z.infer<typeof Owner>;

/** `value` is absent if the field was. */
const Saved = z.object({ path: z.array(z.string()).min(1), value: z.unknown().optional(), owners: z.array(Owner) });
type Saved = z.infer<typeof Saved>;

function memberOf(path: string[]): Member {
  return path.map((key) => `f:${key}`);
}

function savedOn(object: KubeObject): Saved[] {
  const text = object.metadata.annotations?.[ASLEEP];
  try {
    return text === undefined ? [] : Saved.array().parse(JSON.parse(text));
  } catch {
    // Somebody edited the annotation. The next deploy sets what the manifest says.
    return [];
  }
}

export function isAsleep(object: KubeObject): boolean {
  return object.metadata.annotations?.[ASLEEP] !== undefined;
}

/** The annotation's text for these fields, with who owns each. */
export function serializeAwakeState(awake: KubeObject, paths: string[][]): string {
  const saved = paths.map((path): Saved => {
    const owners = entriesOf(awake).filter(({ fieldsV1 }) => has(fieldsV1, memberOf(path)));
    return { path, value: valueAt(awake, path), owners: owners.map((owner) => Owner.parse(owner)) };
  });
  return JSON.stringify(saved);
}

function isSame(entry: ManagedFieldsEntry, owner: Owner): boolean {
  const sameVersion = entry.operation === "Apply" || entry.apiVersion === owner.apiVersion;
  return sameVersion && (["manager", "operation", "subresource"] as const).every((key) => entry[key] === owner[key]);
}

function handedBack(entries: ManagedFieldsEntry[], { path, owners }: Saved): ManagedFieldsEntry[] {
  const member = memberOf(path);
  const gone = owners.filter((owner) => !entries.some((entry) => isSame(entry, owner)));
  return [...entries, ...gone.map((owner): ManagedFieldsEntry => ({ ...owner, fieldsType: "FieldsV1" }))]
    .map((entry) => {
      const others = membersOf(entry.fieldsV1).filter((owned) => owned.join("\n") !== member.join("\n"));
      const owns = owners.some((owner) => isSame(entry, owner));
      return { ...entry, fieldsV1: setOf(owns ? [...others, member] : others) };
    })
    .filter(({ fieldsV1 }) => childKeys(fieldsV1).length > 0);
}

function restored(object: KubeObject, fields: Saved[]): KubeObject {
  if (!isAsleep(object)) return object;
  const awake = cloneJson(object);
  for (const { path, value } of fields) {
    if (value === undefined) removeAt(awake, path);
    else setAt(awake, path, value);
  }
  removeAt(awake, ["metadata", "annotations", ASLEEP]);
  if (Object.keys(awake.metadata.annotations ?? {}).length === 0) delete awake.metadata.annotations;
  const entries = entriesOf(object).filter(({ manager }) => manager !== SLEEP_MANAGER);
  awake.metadata.managedFields = fields.reduce(handedBack, entries);
  return awake;
}

/** A value that a deploy has set since the sleep wins over the saved one. */
function unapplied(object: KubeObject): Saved[] {
  const ours = entriesOf(object).find(isOurEntry)?.fieldsV1;
  return savedOn(object).filter(({ path }) => !has(ours, memberOf(path)));
}

/** A live object as waking leaves it, with each field back with its owners. */
export function asAwake(live: KubeObject): KubeObject {
  return restored(live, unapplied(live));
}

/** Predicts the result of an apply after a wake, from its dry run on the sleeping object. */
export function asAppliedAwake(result: KubeObject): KubeObject {
  // An apply removes a field that it no longer sets, unless somebody else owns it too.
  const fields = unapplied(result).map(({ path, value, owners }): Saved => {
    const others = owners.filter((owner) => !isOurEntry(owner));
    return { path, value: owners.length > 0 && others.length === 0 ? undefined : value, owners: others };
  });
  return restored(result, fields);
}
