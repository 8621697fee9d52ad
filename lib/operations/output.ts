import { groupKind } from "@/lib/kube/object";
import { mapAt } from "@/lib/kube/path";
import type { Redactor } from "@/lib/stack/redactor";
import type { RecordHead } from "@/lib/store/record";
import type { Context } from "./context";

/** A Secret also holds such words as "postgres", and hiding those would blot out what the app says. */
const SHORTEST_SECRET = 9;

/** For what an app prints, before it is stored: hides the secret parameters, and the values of its own Secrets. */
export async function outputRedactor({ store }: Context, head: RecordHead): Promise<Redactor> {
  const [redactor, revision] = await Promise.all([store.revisions.redactor(head), store.revisions.read(head)]);
  const values = (revision?.manifests ?? [])
    .filter(({ object }) => groupKind(object) === "Secret")
    .flatMap(({ object }) => Object.values(mapAt(object, ["data"]) ?? {}))
    .map((value) => Buffer.from(String(value), "base64").toString().trim());
  return redactor.with(values.filter(({ length }) => length >= SHORTEST_SECRET && length <= 8192));
}
