import { randomBytes } from "node:crypto";
import { projectIn } from "@/lib/config/by-cluster";
import { keyOf } from "@/lib/kube/object";
import { noPreviousRevision, refuse } from "@/lib/model/error";
import type { DeployRequest } from "@/lib/model/request";
import { checkLabels } from "@/lib/model/selector";
import { checkEnvironmentName, DNS_LABEL, environmentName } from "@/lib/sources/names";
import type { Project } from "@/lib/config/project";
import { checkImages } from "@/lib/stack/prepare/images";
import type { Provenance } from "@/lib/stack/provenance";
import type { Stack } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import type { Context } from "./context";
import { noSuchEnvironment, requireStanding } from "./records";

interface ClaimedLeftover {
  asleep: boolean;
  /** Its install stopped `before` its first ordinary object, or in a `hook`, and is made again. */
  unfinished?: "before" | "hook";
  /** Absent too if it was another project's. */
  provenance?: Provenance;
  /** Absent if whoever launches it becomes the owner. */
  owner?: Provenance["owner"];
}

/** The environment that a request is about, as it is before the deploy. */
export interface Target {
  stack: Stack;
  /** Absent for a launch. */
  record?: EnvironmentRecord;
  previous?: Revision;
  /** Set for a launch that takes a leftover back. The stack then has its id and its objects. */
  leftover?: ClaimedLeftover;
  projectName: string | null;
  /** Absent too when the manifests are a stored revision and no configuration is at hand. */
  project?: Project;
  branch: string | null;
}

export function bringsManifests(request: DeployRequest): boolean {
  return request.files !== undefined || Boolean(request.paths?.length);
}

function setsOnlyEnv({ env = [], branch, commit, commits, components }: DeployRequest): boolean {
  return env.length > 0 && (branch ?? commit ?? commits ?? components) === undefined;
}

/** Whether a request takes its manifests from a stored revision. */
export function takesRevision(request: DeployRequest, record: EnvironmentRecord): boolean {
  const repeats = (record.uploaded || request.options?.reset === true || setsOnlyEnv(request)) && !request.project;
  return !bringsManifests(request) && (request.revision !== undefined || repeats);
}

/** Checks what can be checked without the cluster, and gives the environment's name. */
export function nameOf(context: Context, request: DeployRequest): string {
  const { name, project, branch, namespace, labels = {}, options = {} } = request;
  checkLabels(labels);
  checkImages(options.images ?? {});
  if (namespace !== undefined && !DNS_LABEL.test(namespace)) {
    const fix = "Use up to 63 lower-case letters, digits and hyphens.";
    refuse("invalid", "bad-name", `${JSON.stringify(namespace)} cannot be a namespace's name.`, fix);
  }
  const asksToAllow = options.allowKinds?.length || options.allowNamespaces?.length || options.allowAddresses?.length;
  if (context.served && asksToAllow) {
    const fix = "Add it to the project's `allow` in the server's offshoot.yaml.";
    refuse(
      "forbidden",
      "allow-from-request",
      "A request to a server cannot allow kinds, namespaces or addresses.",
      fix,
    );
  }
  if (name !== undefined) {
    checkEnvironmentName(name);
    return name;
  }
  if (project && branch) return environmentName(context.projects.require(project), branch);
  return refuse(
    "invalid",
    "no-target",
    "It is not said which environment is meant.",
    "Give its name, or a project and a branch.",
  );
}

export function stackOf(record: EnvironmentRecord, controlNamespace: string, revision?: Revision): Stack {
  const { name, id, namespace, ownsNamespace } = record;
  const inventory = new Map(record.inventory.map((entry) => [keyOf(entry), entry]));
  return { name, id, controlNamespace, namespace, ownsNamespace, inventory, patches: revision?.patches ?? {} };
}

function checkFixed(record: EnvironmentRecord, request: DeployRequest): void {
  const { name, project, namespace, branch } = record;
  const fix = `Leave that out, choose another name, or tear ${name} down first.`;
  if (request.project !== undefined && request.project !== project) {
    const owner = project ? `the project ${project}` : "no project";
    refuse("conflict", "other-project", `${name} belongs to ${owner}, not to ${request.project}.`, fix);
  }
  if (request.namespace !== undefined && request.namespace !== namespace) {
    refuse(
      "conflict",
      "other-namespace",
      `${name} lives in the namespace ${namespace}, and cannot move to ${request.namespace}.`,
      fix,
    );
  }
  if (request.name === undefined && request.branch !== branch) {
    refuse(
      "conflict",
      "other-branch",
      `${name} runs ${branch ?? "no branch"}, not ${request.branch}.`,
      `Tear ${name} down first.`,
    );
  }
}

/** The record with the commits that its revision runs. A clone's record has its branch's from the start. */
export function asRevised(record: EnvironmentRecord, revision: Revision | undefined): EnvironmentRecord {
  if (!record.clone?.ahead || !revision) return record;
  const { commit, commitMessage, source, components } = revision;
  return { ...record, commit, commitMessage, source, components };
}

async function existingTarget(context: Context, request: DeployRequest, record: EnvironmentRecord): Promise<Target> {
  checkFixed(record, request);
  const previous = await context.store.revisions.read(record);
  const projectName = record.project;
  const projectNamed = (name: string): Project | undefined =>
    takesRevision(request, record) ? context.projects.find(name) : context.projects.require(name);
  const project = projectName === null ? undefined : projectNamed(projectName);
  const stack = stackOf(record, context.store.namespace, previous);
  return {
    stack,
    record: asRevised(record, previous),
    previous,
    projectName,
    project,
    branch: request.branch ?? record.branch,
  };
}

function newTarget(context: Context, request: DeployRequest, name: string): Target {
  if (request.revision !== undefined || (!request.project && !bringsManifests(request))) throw noSuchEnvironment(name);
  const project = request.project ? context.projects.require(request.project) : undefined;
  if (context.served && request.namespace !== undefined && request.namespace !== project?.namespace) {
    const fix = "Leave the namespace out, or set it for the project in the server's offshoot.yaml.";
    refuse("forbidden", "namespace-from-request", "Through a server, the project decides on the namespace.", fix);
  }
  const shared = request.namespace ?? project?.namespace;
  const stack: Stack = {
    name,
    id: randomBytes(8).toString("hex"),
    controlNamespace: context.store.namespace,
    namespace: shared ?? name,
    ownsNamespace: shared === undefined,
    inventory: new Map(),
    patches: {},
  };
  return { stack, projectName: project?.name ?? null, project, branch: request.branch ?? null };
}

/** Names the revision of a rollback that names none. */
export async function withRollbackTarget(context: Context, request: DeployRequest): Promise<DeployRequest> {
  if (!request.rollback || request.revision !== undefined) return request;
  if (bringsManifests(request))
    refuse("invalid", "bad-rollback", "A rollback deploys a stored revision, not files.", "Leave one of the two out.");
  const { name, revision: current, outcomes } = await requireStanding(context, nameOf(context, request));
  const stored = Object.keys(outcomes).map(Number);
  const revision = Math.max(...stored.filter((number) => number < current));
  if (revision > 0) return { ...request, revision };
  throw noPreviousRevision(name);
}

export async function resolveTarget(context: Context, request: DeployRequest): Promise<Target> {
  const name = nameOf(context, request);
  const record = await context.store.read(name);
  if (record?.intent === "deleting") {
    const fix = `Launch it again when it is gone. \`offshoot status ${name}\` says what holds it.`;
    refuse("conflict", "being-deleted", `${name} is being deleted.`, fix);
  }
  const exists = record && record.intent !== "deleted";
  const target = exists ? await existingTarget(context, request, record) : newTarget(context, request, name);
  if (context.served && !target.project && bringsManifests(request)) {
    refuse("invalid", "no-project", "Through a server, every deploy names a project.", "Add --project and --branch.");
  }
  return { ...target, project: projectIn(context.projects.settings, target.project, context.clusterName) };
}
