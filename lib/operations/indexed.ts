import { accessOf } from "@/lib/live/access";
import { LiveIndex, type IndexOptions } from "@/lib/live/live-index";
import { checkEnvironmentName } from "@/lib/sources/names";
import type { KubeObject } from "@/lib/kube/object";
import { type EnvironmentRecord, decodeRecord } from "@/lib/store/record";
import type { EnvironmentState } from "@/lib/model/environment";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import { settleChecks } from "./checks/run";
import { componentViews } from "./component-tips";
import { pricesOf, type Context, type Installation } from "./context";
import { noSuchEnvironment } from "./records";

const CATCH_UP_MS = 10_000;
/** How long an answer waits for causes. A page gets the rest from its stream. */
const SETTLE_MS = { served: 3000, direct: 15_000 };

export interface Borrowed {
  index: LiveIndex;
  close(): void;
}

/** A new index, not yet started, that knows the newest commit of each project's branches. */
export function indexOver(
  installation: Installation,
  options: Pick<IndexOptions, "only" | "include" | "resumes">,
): LiveIndex {
  const { cluster, store, clock, projects } = installation;
  const remoteView: IndexOptions["remoteView"] = (head) => {
    const project = projects.find(head.project ?? "");
    if (project && head.components) return { components: componentViews(projects, project, head) };
    return project && head.branch ? { latestCommit: projects.latestCommit(project, head.branch) } : undefined;
  };
  const access: IndexOptions["access"] = (head) => accessOf(projects.settings, head, installation.clusterName);
  return new LiveIndex({ cluster, store, clock, remoteView, access, prices: () => pricesOf(installation), ...options });
}

/** The server's index, or else one for this call alone, which fails with the cluster's error if it cannot load. */
export async function borrowIndex(context: Context, scope: Pick<IndexOptions, "only" | "include">): Promise<Borrowed> {
  const index = context.index ?? indexOver(context, scope);
  const close = (): void => {
    if (!context.index) index.stop();
  };
  if (!context.index) index.start();
  try {
    await index.until(() => index.loaded || index.error !== undefined, context.signal);
    if (!index.loaded) throw index.error;
    return { index, close };
  } catch (error) {
    close();
    throw error;
  }
}

/**
 * An index that watches one environment and is no older than the record that comes with it, so that a caller finds
 * what it has just written.
 */
export async function watchEnvironment(context: Context, name: string): Promise<Borrowed & { stored: KubeObject }> {
  checkEnvironmentName(name);
  const stored = await context.store.records.object(name);
  if (!stored) throw noSuchEnvironment(name);
  const borrowed = await borrowIndex(context, { only: { name } });
  const { index } = borrowed;
  const release = index.watch(name);
  const close = (): void => {
    release();
    borrowed.close();
  };
  try {
    await index.until(() => index.hasSeen(name, stored.metadata.resourceVersion ?? ""), context.signal, CATCH_UP_MS);
    return { index, stored, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** An environment's state once its causes are known, with what `extrasOf` reads meanwhile if the record is readable. */
export async function settledState<Extras>(
  context: Context,
  name: string,
  extrasOf?: (record: EnvironmentRecord) => Promise<Extras>,
): Promise<EnvironmentState & Partial<Extras>> {
  // With no server nobody else finishes a teardown. An account that may only read still gets its answer.
  if (!context.index) await settleTeardown(context, name).catch(() => false);
  const { index, stored, close } = await watchEnvironment(context, name);
  try {
    const limit = context.index ? SETTLE_MS.served : SETTLE_MS.direct;
    const [extras] = await Promise.all([
      index.view(name) && extrasOf?.(decodeRecord(stored)),
      index.until(() => index.isSettled(name) || index.error !== undefined, context.signal, limit),
    ]);
    if (!context.index) await settleChecks(context, index, name);
    const state = index.state(name);
    if (!state) throw index.error ?? noSuchEnvironment(name);
    return { ...state, ...(extras as Partial<Extras>) };
  } finally {
    close();
  }
}
