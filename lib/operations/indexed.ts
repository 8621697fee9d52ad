import { LiveIndex, type IndexOptions } from "@/lib/live/live-index";
import { checkEnvironmentName } from "@/lib/sources/names";
import type { KubeObject } from "@/lib/kube/object";
import type { Context, Installation } from "./context";
import { noSuchEnvironment } from "./records";

const CATCH_UP_MS = 10_000;

export interface Borrowed {
  index: LiveIndex;
  close(): void;
}

/** A new index, not yet started, that knows the newest commit of each project's branches. */
export function indexOver(
  { cluster, store, clock, projects }: Installation,
  options: Pick<IndexOptions, "only" | "include" | "resumes">,
): LiveIndex {
  const latestCommit = (name: string, branch: string): string | undefined => {
    const project = projects.find(name);
    return project && projects.latestCommit(project, branch);
  };
  return new LiveIndex({ cluster, store, clock, latestCommit, ...options });
}

/** The server's index, or else one for this call alone, which fails with the cluster's error if it cannot load. */
export async function borrowIndex(context: Context, scope: Pick<IndexOptions, "only" | "include">): Promise<Borrowed> {
  const index = context.index ?? indexOver(context, scope);
  const close = (): void => {
    if (!context.index) index.stop();
  };
  index.start();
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
