import { join } from "node:path";
import { listBulks } from "@/lib/controllers/bulk/stored";
import type { Context } from "@/lib/operations/context";
import { chartText } from "@/test/support/charts";
import { kubectl } from "@/test/support/kubectl";
import { annotated, configMap } from "@/test/support/objects";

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

/** The chart that every version deploys, with a generated password. Each folder's is upgraded from these same files. */
export function chartRequest(prefix: string, size: string) {
  const parts = {
    "Chart.yaml": chartText("shop"),
    "templates/keys.yaml": `apiVersion: v1\nkind: Secret\nmetadata: {name: made-up}\nstringData: {key: "{{ randAlpha 8 }}", size: "{{ .Values.size }}"}\n`,
    "templates/hook.yaml": JSON.stringify(annotated(configMap("farewell"), { "helm.sh/hook": "pre-delete" })),
  };
  const chart = Object.fromEntries(Object.entries(parts).map(([path, text]) => [path, btoa(text)]));
  return {
    name: `${prefix}-chart`,
    namespace: `${prefix}-shared`,
    files: [{ path: "chart", text: "", chart }],
    options: { helm: { set: [`size=${size}`] } },
  };
}

/** All that is stored, as this version reads it. */
export async function openEverything(context: Context) {
  const { cluster, store } = context;
  const environments = (await store.heads()).map(async (head) => [
    head.name,
    { record: await store.read(head.name), revisions: await store.revisions.list(head) },
  ]);
  const opened = {
    environments: Object.fromEntries(await Promise.all(environments)),
    key: await store.key(),
    access: await store.access.read(),
    activity: await store.activity.read(cluster),
    brake: await store.brake.read(),
    bulks: await listBulks(context),
    branches: await store.branchNotes.list(),
    inboxes: (await store.inboxes.list()).flat(),
    usage: await store.usage.list(),
  };
  return JSON.parse(JSON.stringify(opened));
}

export const namespacesOf = (prefix: string) =>
  ["control", "shared", "app", "tickets", "clone"].map((name) => `${prefix}-${name}`);

export async function removeNamespaces(prefix: string, wait: boolean) {
  await kubectl(["delete", "namespace", ...namespacesOf(prefix), "--ignore-not-found", `--wait=${wait}`]);
}
