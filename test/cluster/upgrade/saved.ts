import { join } from "node:path";
import { listBulks } from "@/lib/controllers/bulk/stored";
import type { Context } from "@/lib/operations/context";
import { kubectl } from "@/test/support/kubectl";

export const FIXTURES = join(import.meta.dirname, "../../fixtures/stored");

/** What one version left in a cluster. */
export interface Saved {
  savedAt: number;
  /** Every namespace and environment has a name that starts with this. */
  prefix: string;
  /** An API token without its prefix, so that no scanner takes it for a leak. It never opened anything real. */
  tokenDigits: string;
  /** As the API server gave them. */
  objects: any[];
}

/** All that is stored, as this version reads it. */
export async function openEverything(context: Context) {
  const { cluster, store } = context;
  const environments = (await store.heads()).map(async (head) => [
    head.name,
    { record: await store.read(head.name), revisions: await store.revisions(head) },
  ]);
  const opened = {
    environments: Object.fromEntries(await Promise.all(environments)),
    key: await store.key(),
    access: await store.access.read(),
    activity: await store.activity.read(cluster),
    brake: await store.brake.read(),
    bulks: await listBulks(context),
    branches: await store.branchNotes.list(),
    inboxes: await store.inboxes.list(),
  };
  return JSON.parse(JSON.stringify(opened));
}

export const namespacesOf = (prefix: string) => ["control", "shared", "app"].map((name) => `${prefix}-${name}`);

export async function removeNamespaces(prefix: string, wait: boolean) {
  await kubectl(["delete", "namespace", ...namespacesOf(prefix), "--ignore-not-found", `--wait=${wait}`]);
}
