import { OffshootError, refuse } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import type { DeployRequest } from "@/lib/model/request";
import type { KubeObject } from "@/lib/kube/object";
import { halfCopied } from "@/lib/live/clone-status";
import type { Context } from "@/lib/operations/context";
import { checkProjectCluster } from "@/lib/operations/deploy/placement";
import { requireOnEnvironment } from "@/lib/operations/permit";
import { requireRevision, requireStanding } from "@/lib/operations/records";
import { asRevised, bringsManifests, nameOf, stackOf } from "@/lib/operations/target";
import { DNS_LABEL, environmentName } from "@/lib/sources/names";
import { readInventory } from "@/lib/stack/plan/read-live";
import { isOurs, type Stack } from "@/lib/stack/stack";
import { isLive, type EnvironmentRecord } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import { glanceFor } from "@/lib/stack/leftover";
import { defaultSource, forkGetsNoData } from "./rules";

/** The environment that is cloned, as it is now. */
export interface Original {
  record: EnvironmentRecord;
  revision: Revision;
  stack: Stack;
  /** Its own live objects, by key. */
  live: Map<string, KubeObject>;
}

/** A deploy that is a clone. */
export interface Cloning {
  from: string;
  /** With a `name`. If it has a `branch`, that is deployed over the copy. */
  request: DeployRequest & { name: string };
  automatic: boolean;
}

export async function readOriginal(context: Context, name: string): Promise<Original> {
  const stored = await requireStanding(context, name);
  requireOnEnvironment(context.actor, "clone", name, stored);
  if (stored.clone?.due === "copy") throw new OffshootError({ class: "conflict", ...halfCopied(name, stored.clone) });
  const revision = await requireRevision(context, stored);
  const stack = stackOf(stored, context.store.namespace, revision);
  const live = [...(await readInventory(context.cluster, stack))].filter(([, object]) => isOurs(stack, object));
  return { record: asRevised(stored, revision), revision, stack, live: new Map(live) };
}

function checkAsked(request: DeployRequest, name: string, record: EnvironmentRecord | undefined): void {
  const { branch, commit, commits, components, revision, rollback, options } = request;
  if (record && isLive(record) && record.clone?.due !== "copy")
    refuse("conflict", "name-taken", `${name} exists already.`, "Give the clone another name.");
  if (branch && forkNumber(branch)) throw new OffshootError({ class: "forbidden", ...forkGetsNoData(branch) });
  const deploys = commit ?? commits ?? components ?? (bringsManifests(request) || undefined);
  if (revision !== undefined || rollback || options?.reset || (deploys && !branch)) {
    const fix = "Leave the rest out, or give a branch to deploy over the copy.";
    refuse("invalid", "bad-clone", "A clone starts with the revision that its source runs.", fix);
  }
}

/** The environment of the branch that `cloneFrom` names, else the project's environment of that name. */
async function findSource({ store }: Context, project: string, named: string): Promise<string | undefined> {
  for (const name of [environmentName({ name: project }, named), ...(DNS_LABEL.test(named) ? [named] : [])]) {
    const record = await store.read(name);
    if (record?.project === project && isLive(record) && !forkNumber(record.branch)) return name;
  }
  return undefined;
}

/** Says whether a deploy is a clone: because it asks to be, or as a launch in a project with `cloneFrom`. */
export async function cloningOf(context: Context, request: DeployRequest): Promise<Cloning | undefined> {
  const { projects, store } = context;
  const { cloneFrom: asked } = request;
  if (!asked && !projects.all().some(({ cloneFrom }) => cloneFrom)) return undefined;
  const name = nameOf(context, request);
  const stored = await store.read(name);
  const record = stored?.intent === "deleted" ? undefined : stored;
  if (asked) {
    checkAsked(request, name, record);
    return { from: asked, request: { ...request, name }, automatic: false };
  }
  const isRetry = record?.clone?.due === "copy" && record.clone.automatic && (record.project ?? "");
  const isStored = request.revision !== undefined || request.rollback || request.options?.reset;
  if ((record && !isRetry) || isStored) return undefined;
  const project = projects.find(request.project ?? (isRetry || ""));
  const branch = request.branch ?? record?.branch ?? undefined;
  const named = defaultSource(project, branch, request);
  const from = project && named && (await findSource(context, project.name, named));
  if (!from || from === name) return undefined;
  if (!record) checkProjectCluster(context, project);
  const where = { own: !project.namespace, shared: project.namespace ? [project.namespace] : [] };
  // A leftover has data of its own.
  if (!record && (await glanceFor(context.cluster, { name, controlNamespace: store.namespace }, where)))
    return undefined;
  return { from, request: { ...request, name, project: project.name, branch }, automatic: true };
}
