import { bulkAction } from "@/lib/controllers/bulk/bulk";
import { readBulk } from "@/lib/controllers/bulk/stored";
import { bulkPermission, whyNowhere, type Permission, type Subject } from "@/lib/model/access";
import { OffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import type { Command, DeployRequest } from "@/lib/model/request";
import type { PermissionScope, RouteArguments } from "@/lib/model/route";
import { methodRoutes, operationRoutes, type MethodRoutes } from "@/lib/model/routes";
import { inCluster, outageOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { knownHolder } from "@/lib/operations/holders";
import {
  actorMay,
  requirePermission,
  requireInProject,
  requireOnEnvironment,
  EVERYWHERE,
  notAllowed,
  permitCommand,
  permitDeploy,
  storedRecord,
} from "@/lib/operations/permit";
import { reach } from "@/lib/queries/locate";
import { environmentName } from "@/lib/sources/names";
import { inParallel } from "@/lib/stack/concurrency";
import { isLive } from "@/lib/store/record";
import { knownRow } from "@/lib/unmanaged/unmanaged-index";
import { permissionToRelease } from "@/lib/operations/lifetime/holds";

/** Whose an environment is, by its stored record. An unmanaged one belongs to the project of its `discover` rule. */
export async function subjectOf(context: Context, name: string): Promise<Subject | undefined> {
  // A bulk action that spans clusters is not refused for one that is down.
  if (outageOf(context)) return knownHolder(context, name)?.subject;
  return originOf(name) === "managed"
    ? storedRecord(context, name)
    : { project: knownRow(context, name)?.project ?? null };
}

export async function authorizeEnvironment(context: Context, permission: Permission, name: string): Promise<void> {
  const { actor } = context;
  if (!actorMay(actor, permission, EVERYWHERE))
    requireOnEnvironment(actor, permission, name, await subjectOf(context, name));
}

/** `name` is the first parameter of the route's path. */
const scopeChecks: Record<PermissionScope, (context: Context, permission: Permission, name: string) => unknown> = {
  environment: authorizeEnvironment,
  project: ({ actor }, permission, name) => requireInProject(actor, permission, name),
  everyProject: ({ actor }, permission) => requirePermission(actor, permission, EVERYWHERE),
  anyProject({ actor: { rights } }, permission) {
    const reason = rights && whyNowhere(rights, permission);
    if (reason) throw notAllowed(reason);
  },
};

type RequestChecks = {
  [Id in keyof MethodRoutes as MethodRoutes[Id]["permission"] extends readonly unknown[] ? never : Id]: (
    context: Context,
    ...args: RouteArguments<MethodRoutes[Id]>
  ) => unknown;
};

/** A check for each method whose permission is `byRequest`. A row without one does not compile. */
const requestChecks: RequestChecks = {
  plan: (context, request) => permitDeploy(context, request, true),
  async compare(context, { from, to }) {
    for (const side of [from, to]) {
      const located = await reach(context, side.replace(/@\d*$/, ""));
      await authorizeEnvironment(located.context, "read", located.name.replace(/@.*/s, ""));
    }
  },
  hold: (context, name, { pin }) => authorizeEnvironment(context, pin ? "pin" : "keep", name),
  async release(context, name, request) {
    const { actor, clock } = context;
    const record = request.pin ? undefined : await storedRecord(context, name);
    const readable = record && "intent" in record ? record : {};
    await authorizeEnvironment(context, permissionToRelease(actor, readable, request, clock.now()), name);
  },
  startBulk: (context, { type, items }) =>
    inParallel(items, ({ name, cluster }) =>
      authorizeEnvironment(cluster ? inCluster(context, cluster) : context, bulkPermission(type, name), name),
    ),
  async stopBulk(context, id) {
    const { actor } = context;
    if ((await bulkAction(context, id)).actor === actor.name) return;
    const { items } = await readBulk(context, id);
    // The refusal may name only a project that the caller can see.
    for (const item of items) requirePermission(actor, "cleanUp", actorMay(actor, "read", item) ? item : EVERYWHERE);
  },
  createToken({ actor }, { projects }) {
    if (!projects) requirePermission(actor, "tokens", EVERYWHERE);
    for (const project of projects ?? []) requireInProject(actor, "tokens", project);
    if (!actor.machine && !actor.login) return;
    throw new OffshootError({
      class: "forbidden",
      code: "token-from-token",
      message: `${actor.login ? "A login cannot make an API token" : "An API token cannot make another"}, which would outlive its own expiry or revocation.`,
      fix: "Make it in the dashboard's Settings, with OFFSHOOT_ADMIN_TOKEN, or straight on the cluster.",
    });
  },
};

/** Throws unless the actor has the permission that the method's row names. */
export async function authorizeMethod(context: Context, id: keyof MethodRoutes, args: unknown[]): Promise<void> {
  // A command line that works straight on the cluster is limited only by its kubeconfig.
  if (!context.actor.rights) return;
  const { permission } = methodRoutes[id];
  if (permission !== "byRequest") await scopeChecks[permission[1]](context, permission[0], String(args[0]));
  else await (requestChecks[id as keyof RequestChecks] as (...all: unknown[]) => unknown)(context, ...args);
}

/** Whether the index shows that the actor may change the environment, which spares a deploy a read of its record. */
function isKnownToBeAllowed({ index, actor }: Context, { name, project, branch }: DeployRequest): boolean {
  const known = index?.view(name ?? (project && branch ? environmentName({ name: project }, branch) : ""))?.head;
  if (!known || !isLive(known) || (project ?? known.project) !== known.project) return false;
  return actorMay(actor, "change", known);
}

/** Runs before the Lease is taken, so that nobody can hold up what they may not touch. The runner checks again under it. */
export async function authorizeCommand(context: Context, command: Command): Promise<void> {
  if (command.type === "deploy")
    return isKnownToBeAllowed(context, command.request) ? undefined : permitCommand(context, command);
  const { type, name } = command;
  if (type === "teardown" && originOf(name) !== "managed") return authorizeEnvironment(context, "cleanUp", name);
  const { permission } = operationRoutes[type];
  if (permission === "byRequest") await permitCommand(context, command);
  else await scopeChecks[permission[1]](context, permission[0], name);
}
