import { keepMarkOf } from "@/lib/kube/keep";
import { mapInSlices } from "@/lib/model/time-slice";
import type { Context } from "@/lib/operations/context";
import { requireOnEnvironment } from "@/lib/operations/permit";
import { reach } from "@/lib/queries/locate";
import { inventoryObjects } from "@/lib/operations/inventory";
import { requireRecord, requireRevision } from "@/lib/operations/records";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { refuse } from "@/lib/model/error";
import type { CompareQuery, Comparison, History } from "@/lib/model/history";
import { HIDDEN, type Change } from "@/lib/model/plan";
import { diffObjects } from "@/lib/stack/fields/diff";
import { reasonToWaitForTeardown } from "@/lib/stack/plan/guards";
import { yamlOfEach } from "@/lib/stack/plan/yaml";
import { withEnvOverrides } from "@/lib/stack/prepare/env";
import { Redactor } from "@/lib/stack/redactor";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import { secretNamesOf, secretValuesOf } from "@/lib/store/secret-parameters";

export async function history(context: Context, name: string): Promise<History> {
  const record = await requireRecord(context, name);
  const revisions = await context.store.revisions.list(record);
  // A parameter that is secret in one revision may have had the same value in an earlier one.
  const secretNames = new Set(revisions.flatMap(secretNamesOf));
  const redactor = new Redactor(revisions.flatMap(secretValuesOf));
  const shownParameters = ({ parameters }: Revision): Record<string, string> =>
    Object.fromEntries(
      Object.entries(parameters).map(([key, value]) => [key, secretNames.has(key) ? HIDDEN : redactor.text(value)]),
    );
  const items = revisions.map((stored) => {
    const { revision, commit, commitMessage, author, createdAt, rollbackOf } = stored;
    return {
      revision,
      commit,
      commitMessage,
      source: stored.source,
      components: stored.components,
      commits: stored.commits,
      author,
      createdAt,
      rollbackOf,
      parameters: shownParameters(stored),
      outcome: record.outcomes[revision] ?? "applied",
      current: revision === record.revision,
    };
  });
  return { environment: name, items };
}

interface Side {
  context: Context;
  record: EnvironmentRecord;
  revision: Revision;
}

async function sideOf(caller: Context, text: string): Promise<Side> {
  const [, given, number] = /^([^@]+(?:@[a-z][^@]*)?)(?:@(\d{1,9}))?$/.exec(text) ?? [];
  if (!given) refuse("invalid", "bad-revision", `${JSON.stringify(text)} names no revision.`, "Write NAME, or NAME@3.");
  const { context, name } = await reach(caller, given);
  const record = await requireRecord(context, name);
  requireOnEnvironment(context.actor, "read", name, record);
  return { context, record, revision: await requireRevision(context, record, number ? Number(number) : undefined) };
}

/** Two environments' objects are the same one if they differ only by the environment's name and namespace. */
function objectsOf({ record, revision }: Side, other: Side): Map<string, KubeObject> {
  const own = new RegExp(`(?<=^|[-.])${record.name}(?=$|[-.])`);
  const namesakes = new Set(other.revision.manifests.map(({ object }) => labelOf(object)));
  const objects = new Map<string, KubeObject>();
  for (const manifest of revision.manifests) {
    const object = withEnvOverrides(manifest.object, record.name, revision.env);
    const ref = { ...refOf(object), ...(object.metadata.namespace === record.namespace && { namespace: "*" }) };
    objects.set(keyOf(namesakes.has(labelOf(object)) ? ref : { ...ref, name: ref.name.replace(own, "*") }), object);
  }
  return objects;
}

function changeBetween(before: KubeObject | undefined, after: KubeObject, redactor: Redactor, yaml?: string): Change {
  const change = { ...refOf(after), consequences: [], consent: null };
  if (!before) return { ...change, action: "create", fields: [], yaml };
  const fields = diffObjects(before, after).map((difference) => redactor.field(after, difference));
  return { ...change, action: fields.length > 0 ? "update" : "unchanged", fields };
}

/** Whether a prune leaves an object that has left the manifests: by its kind or its marks, or since it is still there. */
async function keptCheck(context: Context, record: EnvironmentRecord): Promise<(object: KubeObject) => boolean> {
  const objects = await inventoryObjects(context, record);
  const kept = new Set(objects.filter(({ relation, deleting }) => relation === "kept" && !deleting).map(keyOf));
  return (object) => kept.has(keyOf(refOf(object))) || Boolean(reasonToWaitForTeardown(object) ?? keepMarkOf(object));
}

function removalOf(object: KubeObject, isKept: boolean): Change {
  const consequences = isKept ? ["Leaves the manifests, and is not pruned"] : [];
  return { ...refOf(object), action: isKept ? "keep" : "delete", fields: [], consequences, consent: null };
}

/** Compares the rendered objects of two revisions, of one environment or of two. */
export async function compare(context: Context, query: CompareQuery): Promise<Comparison> {
  const [from, to] = await Promise.all([sideOf(context, query.from), sideOf(context, query.to)]);
  const records = new Map([from, to].map((side) => [side.record.id, side]));
  // Later revisions know of secrets that these two may hold unmarked.
  const revisions = await Promise.all(
    [...records.values()].map((side) => side.context.store.revisions.list(side.record)),
  );
  const redactor = new Redactor([from.revision, to.revision, ...revisions.flat()].flatMap(secretValuesOf));
  const [before, after] = [objectsOf(from, to), objectsOf(to, from)];
  const isKept = records.size === 1 ? await keptCheck(to.context, to.record) : () => false;
  const dropped = [...before].filter(([key]) => !after.has(key)).map(([, object]) => removalOf(object, isKept(object)));
  const yamls = await yamlOfEach(
    [...after],
    ([key, object]) => (before.has(key) ? undefined : redactor.object(object)),
    context.signal,
  );
  const others = await mapInSlices([...after].entries(), ([index, [key, object]]) =>
    changeBetween(before.get(key), object, redactor, yamls[index]),
  );
  const describe = ({ record, revision }: Side): Comparison["from"] => ({
    environment: record.name,
    revision: revision.revision,
    commit: revision.commit,
    source: revision.source,
    components: revision.components,
  });
  return { from: describe(from), to: describe(to), changes: [...dropped, ...others] };
}
