import { componentsOf } from "@/lib/config/components";
import { may, whyNot, type Permission, type Subject } from "@/lib/model/access";
import { allComponents, headOf } from "@/lib/model/component-commits";
import { OffshootError, refuse } from "@/lib/model/error";
import type { Command, DeployRequest } from "@/lib/model/request";
import type { Actor } from "@/lib/model/service";
import { checkEnvironmentName } from "@/lib/sources/names";
import type { RecordHead } from "@/lib/store/record";
import { componentTip, refreshRepositories } from "./component-tips";
import type { Context } from "./context";
import { isUnreadableRecord, noSuchEnvironment } from "./records";
import { checkPreconditions } from "./runner/preconditions";
import { bringsManifests, nameOf } from "./target";

/** The whole installation, and what belongs to no project. */
export const EVERYWHERE: Subject = { project: null };

export function actorMay({ rights }: Actor, permission: Permission, subject: Subject): boolean {
  return !rights || may(rights, permission, subject);
}

/** What keeps a list to what the actor may see. Undefined if that is all of it, which spares a long list the test. */
export function visibilityFilter(actor: Actor): ((subject: Subject) => boolean) | undefined {
  return actorMay(actor, "read", EVERYWHERE) ? undefined : (subject) => actorMay(actor, "read", subject);
}

export function notAllowed(message: string): OffshootError {
  const fix = "Ask somebody who may, or ask an admin for the role. Roles are set in the server's offshoot.yaml.";
  return new OffshootError({ class: "forbidden", code: "not-allowed", message, fix });
}

export function requirePermission({ rights }: Actor, permission: Permission, subject: Subject): void {
  const reason = rights && whyNot(rights, permission, subject);
  if (reason) throw notAllowed(reason);
}

/** A project that the actor may not see reads as missing. */
export function requireInProject(actor: Actor, permission: Permission, project: string): void {
  if (!actorMay(actor, "read", { project })) {
    const fix = "Check its name, or ask an admin for a role in it.";
    refuse("not-found", "unknown-project", `You have no project named ${JSON.stringify(project)}.`, fix);
  }
  requirePermission(actor, permission, { project });
}

/** An environment that the actor may not see reads as missing. One without a record belongs to no project. */
export function requireOnEnvironment(
  actor: Actor,
  permission: Permission,
  name: string,
  subject: Subject | undefined,
): void {
  if (!actorMay(actor, "read", subject ?? EVERYWHERE)) throw noSuchEnvironment(name);
  if (subject) requirePermission(actor, permission, subject);
}

/** An unreadable record has no known project, so only those with a role in every project may act on it. */
export async function storedRecord({ store }: Context, name: string): Promise<RecordHead | Subject | undefined> {
  checkEnvironmentName(name);
  return store.read(name).catch((error: unknown) => {
    if (isUnreadableRecord(error)) return EVERYWHERE;
    throw error;
  });
}

/** The dashboard's preview names the commit that it showed, and a redeploy is one of the newest or the running one. */
async function isRedeployOf(
  { projects }: Context,
  record: RecordHead,
  commit: string,
  component?: string,
): Promise<boolean> {
  const project = projects.find(record.project ?? "");
  const isMeant = ({ name }: { name: string }): boolean => name === (component ?? name);
  // The commit that `paths` give may be an old one, and naming it would take the whole repository back there.
  const running = record.components ? allComponents(record).filter(isMeant).map(headOf) : [record.commit];
  if (running.includes(commit) || commit === record.following?.pending?.commit) return true;
  if (!project || !record.branch || record.uploaded) return false;
  if (record.components) {
    const follower = { ...record, ended: record.following?.ended };
    const isTip = (): boolean =>
      componentsOf(project).some((each) => isMeant(each) && componentTip(projects, each, follower)?.head === commit);
    if (!isTip()) await refreshRepositories(projects, project);
    return isTip();
  }
  if (commit !== projects.latestCommit(project, record.branch)) await projects.refresh(project);
  return commit === projects.latestCommit(project, record.branch);
}

async function namesOnlyRedeploys(
  context: Context,
  record: RecordHead,
  { commit, commits = {} }: DeployRequest,
): Promise<boolean> {
  if (commit !== undefined && !(await isRedeployOf(context, record, commit))) return false;
  for (const [name, each] of Object.entries(commits))
    if (!(await isRedeployOf(context, record, each, name))) return false;
  return true;
}

/**
 * What a deploy to an environment that exists amounts to. Only the fields listed here count as a redeploy, so a
 * new field of the request is its owner's business until it is added here: a `ttl` of a second is a teardown.
 */
async function permissionFor(context: Context, request: DeployRequest, record: RecordHead): Promise<Permission> {
  const { name, project, namespace, branch, commit, digest, revision, rollback, options = {}, ...rest } = request;
  const { preconditions, cluster, commits, components = {}, ...settings } = rest;
  const { reset, replace, adopt, adoptSelector, consents, ...others } = options;
  const { redeploy, approve, timeout, failFast, waitForImage, unlessHeld, prune, resetDrift, ...choices } = others;
  if (reset) return "reset";
  if (revision === undefined ? rollback : revision !== record.revision) return "rollback";
  if (replace || adopt || adoptSelector || consents?.length) return "replace";
  const isGiven = (value: unknown): boolean =>
    typeof value === "object" ? Object.values(value ?? {}).some(isGiven) : value !== undefined && value !== false;
  // Naming the project would put the branch's manifests in the place of uploaded ones.
  const moves =
    (branch ?? record.branch) !== record.branch ||
    Object.keys(components).length > 0 ||
    (record.uploaded && project !== undefined);
  if (moves || resetDrift || bringsManifests(request) || isGiven(settings) || isGiven(choices)) return "change";
  return (await namesOnlyRedeploys(context, record, request)) ? "redeploy" : "rollback";
}

/** A plan changes nothing, so a developer may see most of those that they could not carry out. */
export async function permitDeploy(context: Context, request: DeployRequest, onlyPlan: boolean = false): Promise<void> {
  const { actor } = context;
  if (actorMay(actor, "change", EVERYWHERE)) return;
  if (request.cloneFrom) {
    const source = await storedRecord(context, request.cloneFrom);
    requireOnEnvironment(actor, "clone", request.cloneFrom, source);
    request = { ...request, project: request.project ?? source?.project ?? undefined };
  }
  if (request.project) requireInProject(actor, "launch", request.project);
  const name = nameOf(context, request);
  const record = await storedRecord(context, name);
  const isLive = record && !("intent" in record && record.intent === "deleted");
  if (!isLive) {
    if (!request.project)
      requireOnEnvironment(actor, "launch", name, actorMay(actor, "read", EVERYWHERE) ? EVERYWHERE : undefined);
    return;
  }
  if (request.project && !actorMay(actor, "read", record)) {
    refuse("conflict", "name-taken", `The name ${name} is taken.`, "Choose another name.");
  }
  requireOnEnvironment(actor, "redeploy", name, record);
  if (actorMay(actor, "change", record) || !("intent" in record)) return;
  // Somebody who meant to launch is to hear that the environment exists, and not that it is not theirs to change.
  if (request.preconditions?.id === null) checkPreconditions(name, request.preconditions, record, context.clock.now());
  // Templates of the caller's own would be filled in with the owner's secret parameters.
  const { branch, components = {}, options } = request;
  const rendersOwn =
    bringsManifests(request) ||
    options?.helm ||
    Object.keys(components).length > 0 ||
    (branch ?? record.branch) !== record.branch;
  if (onlyPlan && !rendersOwn && (await namesOnlyRedeploys(context, record, request))) return;
  requirePermission(actor, await permissionFor(context, request, record), record);
}

/** Throws unless the stored record lets the actor do this. The request's own word for project or owner never counts. */
export async function permitCommand(context: Context, command: Command): Promise<void> {
  if (command.type === "deploy") return permitDeploy(context, command.request);
  const { type, name } = command;
  if (type === "redeploy") return permitDeploy(context, { name, options: command.request?.options });
  return permitOnRecord(context, type, name);
}

export async function permitOnRecord(context: Context, permission: Permission, name: string): Promise<void> {
  if (!actorMay(context.actor, permission, EVERYWHERE))
    requireOnEnvironment(context.actor, permission, name, await storedRecord(context, name));
}
