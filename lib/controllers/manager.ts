import { setMaxListeners } from "node:events";
import { hasComponents } from "@/lib/config/components";
import { clusterField, forEachCluster, clusterNameOf } from "@/lib/operations/clusters";
import { contextFor, type Context, type Watched } from "@/lib/operations/context";
import { removeAbandoned } from "@/lib/operations/teardown/abandoned";
import type { Receipt } from "@/lib/model/forge";
import { UNATTENDED } from "@/lib/model/service";
import { repeat } from "@/lib/model/work-queue";
import type { Settings } from "@/lib/config/config";
import { followEach, restartOnChange } from "@/lib/config/follow";
import type { Project } from "@/lib/config/project";
import { refreshRepositories } from "@/lib/operations/component-tips";
import { settleUnmanagedTeardowns } from "@/lib/unmanaged/outcome";
import { BranchController } from "./branches/controller";
import { forgeOf } from "./branches/project-forge";
import { badDelivery, receive } from "./branches/receive";
import { resumeBulks } from "./bulk/resume";
import { followControlNamespace, lossOf } from "./control-namespace";
import { followCopies } from "./copies";
import { EnvironmentController, RESYNC_MS } from "./environments/controller";
import { storeLastKnown } from "./last-known";
import { chatWebhookAddress } from "./notices";
import { followProjectLabels } from "./project-labels";
import { measureUsage } from "./usage/controller";

/** How often Leases are listed: while there are some, and otherwise. */
const SWEEP_MS = { busy: 7000, idle: 300_000 };
const FETCH_MS = 30_000;

/** Takes a delivery for a project. Its caller has not signed in. */
export type Receiver = (project: string, headers: Headers, body: Buffer) => Promise<Receipt>;

interface Observer {
  failed(message: string, error: unknown, facts?: object): void;
  /** Expiries were looked for, and the brake stops this many removals. */
  resynced(braked: number, cluster: string): void;
}

/** Keeps the newest commit of a project's branches known. A remote that stays away is reported once. */
function fetchBranches({ projects, signal }: Context, project: Project, onError: (error: unknown) => void): void {
  let failing = false;
  async function fetch(): Promise<number> {
    try {
      await (hasComponents(project) ? refreshRepositories(projects, project) : projects.refresh(project));
      failing = false;
    } catch (error) {
      if (!failing && !signal.aborted) onError(error);
      failing = true;
    }
    return FETCH_MS;
  }
  repeat(fetch, { signal });
}

/** Starts what a server does by itself in one cluster, until `signal` aborts. */
function startInCluster(installation: Watched, signal: AbortSignal, { failed, resynced }: Observer): void {
  const { index, projects } = installation;
  setMaxListeners(0, signal);
  const until = (end: AbortSignal): Context => contextFor(installation, UNATTENDED, end);
  const context = until(signal);
  const reporting = (message: string, facts?: object) => (error: unknown) =>
    signal.aborted ? undefined : failed(message, error, { ...clusterField(installation), ...facts });

  const environments = new EnvironmentController(context, index, (error, facts) =>
    reporting("An environment could not be reconciled", facts)(error),
  );
  async function resync(): Promise<number> {
    if (!index.error && !lossOf(context)) resynced(await environments.resync(), clusterNameOf(installation));
    return RESYNC_MS;
  }
  const backoff = { firstMs: RESYNC_MS, longestMs: RESYNC_MS };
  repeat(resync, { signal, backoff, onError: reporting("Expiries could not be looked for") });

  async function sweep(): Promise<number> {
    const [sawLeases] = await Promise.all([removeAbandoned(context), settleUnmanagedTeardowns(context)]);
    return sawLeases ? SWEEP_MS.busy : SWEEP_MS.idle;
  }
  repeat(sweep, { signal, onError: reporting("What dead processes left could not be cleaned up") });
  followControlNamespace(context, index, reporting("Nothing expires until the control namespace is back"));
  measureUsage(context, index, reporting("Usage is not being measured"));
  followProjectLabels(context, reporting("An environment could not be given its project's labels"));
  const copies = (settings: Settings): unknown => settings.projects.map(({ name, copy }) => ({ name, copy }));
  restartOnChange(projects, copies, signal, (end) =>
    followCopies(until(end), reporting("A copy cannot follow its source")),
  );
  storeLastKnown(context, reporting("A cluster's environments could not be stored as last known"));
}

/** Starts all that a server does by itself, until `signal` aborts. */
export function startControllers(installation: Watched, signal: AbortSignal, observer: Observer): Receiver {
  const { projects, clock } = installation;
  const until = (end: AbortSignal): Context => contextFor(installation, UNATTENDED, end);
  const context = until(signal);
  const reporting = (message: string, facts?: object) => (error: unknown) =>
    signal.aborted ? undefined : observer.failed(message, error, facts);

  forEachCluster(installation, signal, (member, end) => startInCluster(member, end, observer));
  try {
    chatWebhookAddress(installation);
  } catch (error) {
    observer.failed("Owners are not warned through the webhook", error);
  }
  resumeBulks(context, reporting("A bulk action could not be resumed"));

  const branches = new Map<string, BranchController>();
  followEach(projects, signal, (project, unchanged) => {
    const facts = { project: project.name };
    fetchBranches(until(unchanged), project, reporting("A project's branches cannot be read", facts));
    const forge = forgeOf(project, clock);
    if (!forge) return;
    const onError = reporting("A branch could not be reconciled", facts);
    branches.set(project.name, new BranchController(context, forge, unchanged, onError));
    unchanged.addEventListener("abort", () => branches.delete(project.name));
  });
  return (project, headers, body) => {
    const controller = branches.get(project);
    return controller ? receive(controller, headers, body) : Promise.reject(badDelivery());
  };
}
