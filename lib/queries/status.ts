import type { Context } from "@/lib/operations/context";
import { inventoryObjects } from "@/lib/operations/inventory";
import { fillText } from "@/lib/manifests/variables";
import type { EnvironmentDetail, EnvironmentState } from "@/lib/model/environment";
import { isOffshootError } from "@/lib/model/error";
import { HIDDEN } from "@/lib/model/plan";
import { Redactor } from "@/lib/stack/redactor";
import type { EnvironmentRecord } from "@/lib/store/record";
import { secretNamesOf, secretValuesOf } from "@/lib/store/secret-parameters";
import { settledState } from "@/lib/operations/indexed";
import { shownOverrides } from "./env";

type Extras = Omit<EnvironmentDetail, keyof EnvironmentState>;

const nothing: Extras = { objects: [], parameters: {}, links: {}, notes: null, ownsNamespace: false, uploaded: false };

/** A link is put into a page, so it must not be a script, and one with a variable left in it leads nowhere. */
function isLink(address: string): boolean {
  return (
    /^https?:\/\//i.test(address) && URL.canParse(address) && !/\$\{\w+\}/.test(address) && !address.includes(HIDDEN)
  );
}

async function extrasOf(context: Context, record: EnvironmentRecord): Promise<Extras> {
  const { ownsNamespace, uploaded, ttl, lastParameters: parameters = {}, lastSecrets: secrets } = record;
  const objects = await inventoryObjects(context, record);
  const basics = { ...nothing, objects, parameters, secrets, ttl, ownsNamespace, uploaded };
  if (record.intent === "deleted") return basics;
  // The status is worth having without a revision that is damaged, or that this account may not read.
  const revision = await context.store.revisions.read(record).catch((error: unknown) => {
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
    secrets: [...new Set(secretNamesOf(revision))].filter((name) => revision.parameters[name]),
    env: shownOverrides(revision, redactor),
    links: Object.fromEntries(links.filter(([, address]) => isLink(address))),
    notes: project?.notes ? fillText(project.notes, variables) : null,
  };
}

/** All that is known of one environment. A tombstone has a status too, and so has a record that cannot be read. */
export async function status(context: Context, name: string): Promise<EnvironmentDetail> {
  return { ...nothing, ...(await settledState(context, name, (record) => extrasOf(context, record))) };
}
