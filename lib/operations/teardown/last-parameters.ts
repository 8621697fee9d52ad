import type { Context } from "@/lib/operations/context";
import { Redactor } from "@/lib/stack/redactor";
import type { EnvironmentRecord } from "@/lib/store/record";
import { secretNamesOf, secretValuesOf } from "@/lib/store/secret-parameters";

/** The limit for a remembered value, which goes into a tombstone and from there into the launch form's URL. */
const LONGEST_VALUE = 200;

/** A record is no Secret, so it gets only what the project declares as not secret: a `--set` may be a password. */
export async function lastParametersOf(
  { projects, store }: Context,
  record: EnvironmentRecord,
): Promise<Pick<EnvironmentRecord, "lastParameters" | "lastSecrets">> {
  const declared = record.project ? projects.find(record.project)?.parameters : undefined;
  // A damaged revision must not hold up a teardown.
  const revision = declared && (await store.revisions.read(record).catch(() => undefined));
  if (!revision) return {};
  const redactor = new Redactor(secretValuesOf(revision));
  const isPlain = ([name, value]: [string, string]): boolean =>
    Object.hasOwn(declared, name) &&
    declared[name]?.type !== "secret" &&
    !secretNamesOf(revision).includes(name) &&
    value.length <= LONGEST_VALUE &&
    redactor.text(value) === value;
  const isSecret = ([name, value]: [string, string]): boolean =>
    Object.hasOwn(declared, name) &&
    secretNamesOf(revision).includes(name) &&
    value !== (declared[name]?.default ?? "");
  const parameters = Object.entries(revision.parameters);
  return {
    lastParameters: Object.fromEntries(parameters.filter(isPlain)),
    lastSecrets: parameters.filter(isSecret).map(([name]) => name),
  };
}
