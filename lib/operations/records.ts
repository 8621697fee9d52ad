import { isOffshootError, OffshootError } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import { checkEnvironmentName } from "@/lib/sources/names";
import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import type { Context } from "./context";

export function noSuchEnvironment(name: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-such-environment",
    message: `There is no environment named ${name}.`,
    fix: "See which there are with `offshoot list`, and where it looks with `offshoot whoami`.",
  });
}

/** The record is damaged, or of a newer format. */
export function isUnreadableRecord(error: unknown): boolean {
  return isOffshootError(error) && (error.code === "damaged-record" || error.code === "newer-record");
}

/** A tombstone counts as a record. */
export async function requireRecord(context: Context, name: string): Promise<EnvironmentRecord> {
  checkEnvironmentName(name);
  const record = await context.store.read(name);
  if (!record) throw noSuchEnvironment(name);
  return record;
}

export function refuseIfTornDown({ name, intent }: RecordHead): void {
  if (intent !== "deleting" && intent !== "deleted") return;
  const message = `${name} ${intent === "deleted" ? "has been" : "is being"} torn down.`;
  throw new OffshootError({ class: "conflict", code: "being-deleted", message, fix: "Launch it again." });
}

export async function requireStanding(context: Context, name: string): Promise<EnvironmentRecord> {
  const record = await requireRecord(context, name);
  refuseIfTornDown(record);
  return record;
}

export async function requireRevision(
  context: Context,
  record: EnvironmentRecord,
  number: number = record.revision,
): Promise<Revision> {
  const revision = number in record.outcomes ? await context.store.revisions.read(record, number) : undefined;
  if (revision) return revision;
  throw new OffshootError({
    class: "not-found",
    code: "no-such-revision",
    message: `${record.name} has no stored revision ${number}.`,
    fix: `See which are kept with \`offshoot history ${record.name}\`.`,
  });
}

/** Why a server does not carry on with an interrupted operation. */
export function leftUnfinished({ type, actor }: Operation, because: string): OffshootError {
  return new OffshootError({
    class: "conflict",
    code: "not-resumed",
    message: `The ${type} by ${actor} was interrupted and is left unfinished, because ${because}.`,
    fix: "Do the same again; it carries on from what is there.",
  });
}
