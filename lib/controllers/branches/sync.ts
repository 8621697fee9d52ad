import { contextFor, type Installation } from "@/lib/operations/context";
import type { Receipt } from "@/lib/model/forge";
import { UNATTENDED } from "@/lib/model/service";
import { followEach } from "@/lib/config/follow";
import { publicAddress } from "./addresses";
import { forgeOf } from "./project-forge";
import { ProjectSync } from "./project-sync";
import { badDelivery, receive } from "./receive";

/** Takes a delivery for a project. Its caller has not signed in. */
export type Receiver = (project: string, headers: Headers, body: Buffer) => Promise<Receipt>;

interface Host {
  installation: Installation;
  lifetime: AbortSignal;
  onError(error: unknown): void;
}

/** Keeps every project that has a `forge` in step, until `lifetime` aborts. */
export function startSync({ installation, lifetime, onError }: Host): Receiver {
  // A bad OFFSHOOT_URL stops the server now, and not a comment later.
  publicAddress();
  const context = contextFor(installation, UNATTENDED, lifetime);
  const report = (error: unknown): void => (lifetime.aborted ? undefined : onError(error));
  const syncs = new Map<string, ProjectSync>();
  followEach(installation.projects, lifetime, (project, unchanged) => {
    const forge = forgeOf(project, installation.clock);
    if (!forge) return;
    const sync = new ProjectSync({ context, forge }, report);
    syncs.set(project.name, sync);
    unchanged.addEventListener("abort", () => syncs.delete(project.name));
    sync.start(unchanged).catch(report);
  });
  return (project, headers, body) => {
    const sync = syncs.get(project);
    return sync ? receive(sync, headers, body) : Promise.reject(badDelivery());
  };
}
