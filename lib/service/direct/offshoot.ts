import { beginAny } from "@/lib/controllers/begin";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
import { planDeploy } from "@/lib/operations/deploy/plan";
import { drift } from "@/lib/queries/drift";
import { events } from "@/lib/queries/events";
import { compare, history } from "@/lib/queries/history";
import { logs } from "@/lib/queries/logs";
import { restart } from "@/lib/operations/restart";
import { visit } from "@/lib/operations/sleep/visit";
import { everyRight } from "@/lib/model/access";
import type { Actor, Offshoot, Progress } from "@/lib/model/service";
import { projectInfo } from "@/lib/config/project";
import { inbox, pipeline } from "@/lib/controllers/branches/overview";
import { branches } from "./branches";
import { directCleanup } from "./cleanup";
import { directExpiry } from "./expiry";
import { directSetup } from "./setup";
import { directTokens } from "./tokens";

/** Offshoot straight on the cluster. `signal` ends everything that it is doing. */
export function directOffshoot(installation: Installation, actor: Actor, signal: AbortSignal): Offshoot {
  const context = contextFor(installation, actor, signal);
  const until = (also?: AbortSignal, report?: (progress: Progress) => void): Context =>
    contextFor(installation, actor, also && also !== signal ? AbortSignal.any([signal, also]) : signal, report);

  return {
    ...directCleanup(context),
    ...directExpiry(context),
    ...directSetup(context),
    ...directTokens(context),
    overview: async () => ({
      actor: actor.name,
      rights: actor.rights ?? everyRight(actor),
      cluster: installation.cluster.context,
      simulated: false,
      connection: installation.index?.connection ?? { connected: true },
      projects: installation.projects.all().map(projectInfo),
      ...(installation.projects.error && { editRefused: true }),
    }),
    branches: (project, search) => branches(context, project, search),
    pipeline: (project, of) => pipeline(context, project, of),
    inbox: () => inbox(context),

    plan: (request, also) => planDeploy(until(also), request),
    start: async (command) => (await beginAny(context, command)).operation,
    run: async (command, { signal, onProgress, wait }) =>
      (await beginAny(until(signal, onProgress), command)).until(wait),
    visit: (name) => visit(context, name),

    history: (name) => history(context, name),
    compare: (query) => compare(context, query),
    drift: (name) => drift(context, name),

    restart: (name, workload) => restart(context, name, workload),
    logs: (name, query, also) => logs(until(also), name, query),
    events: (environment, also) => events(until(also), environment),
  };
}
