import type { Context } from "@/lib/operations/context";
import { watchEnvironment } from "@/lib/operations/indexed";
import { inventoryObjects } from "@/lib/operations/inventory";
import { noSuchEnvironment } from "@/lib/operations/records";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import { fillText } from "@/lib/manifests/variables";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { isOffshootError } from "@/lib/model/error";
import { HIDDEN } from "@/lib/model/plan";
import { Redactor } from "@/lib/stack/redactor";
import { decodeRecord, type EnvironmentRecord } from "@/lib/store/record";
import { secretNamesOf, secretValuesOf } from "@/lib/store/secret-parameters";

type Extras = Pick<EnvironmentDetail, "objects" | "parameters" | "links" | "notes" | "ownsNamespace" | "uploaded">;

/** How long an answer waits for causes. A page gets the rest from its stream. */
const SETTLE_MS = { served: 3000, direct: 15_000 };

const nothing: Extras = { objects: [], parameters: {}, links: {}, notes: null, ownsNamespace: false, uploaded: false };

/** A link is put into a page, so it must not be a script, and one with a variable left in it leads nowhere. */
function isLink(address: string): boolean {
  return (
    /^https?:\/\//i.test(address) && URL.canParse(address) && !/\$\{\w+\}/.test(address) && !address.includes(HIDDEN)
  );
}

async function extrasOf(context: Context, record: EnvironmentRecord): Promise<Extras> {
  const { ownsNamespace, uploaded, lastParameters: parameters = {} } = record;
  const basics = { ...nothing, objects: await inventoryObjects(context, record), parameters, ownsNamespace, uploaded };
  if (record.intent === "deleted") return basics;
  // The status is worth having without a revision that is damaged, or that this account may not read.
  const revision = await context.store.revision(record).catch((error: unknown) => {
    if (isOffshootError(error) && error.class !== "unavailable") return undefined;
    throw error;
  });
  if (!revision) return basics;

  const redactor = new Redactor(secretValuesOf(revision));
  const shown = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [
        name,
        secretNamesOf(revision).includes(name) ? HIDDEN : redactor.text(value),
      ]),
    );
  const variables = shown(revision.variables);
  const project = record.project ? context.projects.find(record.project) : undefined;
  const links = Object.entries(project?.links ?? {}).map(([name, link]) => [name, fillText(link, variables)] as const);
  return {
    ...basics,
    parameters: shown(revision.parameters),
    links: Object.fromEntries(links.filter(([, address]) => isLink(address))),
    notes: project?.notes ? fillText(project.notes, variables) : null,
  };
}

async function settleIfDeleting(context: Context, name: string): Promise<void> {
  // The index explains a record that cannot be read, and an account that may only read still gets its answer.
  const record = await context.store.read(name).catch(() => undefined);
  if (record?.intent === "deleting") await settleTeardown(context, name).catch(() => false);
}

/** All that is known of one environment. A tombstone has a status too, and so has a record that cannot be read. */
export async function status(context: Context, name: string): Promise<EnvironmentDetail> {
  if (!context.index) await settleIfDeleting(context, name);
  const { index, stored, close } = await watchEnvironment(context, name);
  try {
    const limit = context.index ? SETTLE_MS.served : SETTLE_MS.direct;
    const [extras] = await Promise.all([
      index.view(name) ? extrasOf(context, decodeRecord(stored)) : nothing,
      index.until(() => index.isSettled(name) || index.error !== undefined, context.signal, limit),
    ]);
    const state = index.state(name);
    if (!state) throw index.error ?? noSuchEnvironment(name);
    return { ...state, ...extras };
  } finally {
    close();
  }
}
