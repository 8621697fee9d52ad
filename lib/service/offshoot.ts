import { beginAny } from "@/lib/controllers/begin";
import type { BulkRequest } from "@/lib/model/bulk";
import type { ConditionalRequest } from "@/lib/model/preconditions";
import type { Command, DeployRequest } from "@/lib/model/request";
import { namesEnvironment, splitArguments, type Route } from "@/lib/model/route";
import { methodRoutes, type MethodRoutes } from "@/lib/model/routes";
import type { Actor, Offshoot, Progress, RouteMethods } from "@/lib/model/service";
import { requireAnswer, untilOutage } from "@/lib/operations/clusters";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
import type { Started } from "@/lib/operations/runner/started";
import { locateCommand, locateDeploy, locateItems, reach } from "@/lib/queries/locate";
import { explainLeftover } from "@/lib/queries/leftover";
import { authorizeCommand, authorizeMethod } from "./authorization";
import { cleanupMethods } from "./methods/cleanup";
import { environmentMethods } from "./methods/environments";
import { expiryMethods } from "./methods/expiry";
import { loginMethods } from "./methods/logins";
import type { Methods } from "./methods/methods";
import { projectMethods } from "./methods/projects";
import { tokenMethods } from "./methods/tokens";

const methods: Methods = {
  ...projectMethods,
  ...environmentMethods,
  ...expiryMethods,
  ...cleanupMethods,
  ...tokenMethods,
  ...loginMethods,
};

/** A call about one environment is made in that one's cluster, with its bare name. */
async function dispatch(caller: Context, id: keyof MethodRoutes, args: unknown[]): Promise<[Context, unknown[]]> {
  const [first, ...rest] = args;
  if (id === "plan") {
    const { context, request } = await locateDeploy(caller, first as DeployRequest);
    return [context, [request]];
  }
  if (id === "startBulk") return [caller, [await locateItems(caller, first as BulkRequest)]];
  if (!namesEnvironment(methodRoutes[id])) return [caller, args];
  const { context, name } = await reach(caller, String(first));
  return [context, [name, ...rest]];
}

/** Authorises a command in its environment's cluster, and then begins it there. */
export async function beginCommand(caller: Context, given: Command): Promise<Started> {
  const { context, command } = await locateCommand(caller, given);
  await authorizeCommand(await requireAnswer(context), command);
  const name = command.type === "deploy" ? command.request.name : command.name;
  return beginAny(context, command).catch((error: unknown) => explainLeftover(context, name ?? "", error));
}

/** Authorises a call, and then makes it. The types of `Methods` and `RouteMethods` come from the same row. */
function callMethod(
  id: keyof MethodRoutes,
  given: unknown[],
  contextUntil: (signal?: AbortSignal) => Context,
): unknown {
  const route: Route = methodRoutes[id];
  const { params, input, signal } = splitArguments(route, given);
  const asked = (route.query ?? route.body) ? [...params, route.argument ? input : (input ?? {})] : params;
  const { preconditions }: ConditionalRequest = Object(input);
  const caller = { ...contextUntil(signal), preconditions };
  const call = async (): Promise<unknown> => {
    const [context, args] = await dispatch(caller, id, asked);
    if (context !== caller && route.method !== "GET") await requireAnswer(context);
    const answer = authorizeMethod(context, id, args).then(() =>
      (methods[id] as (...all: unknown[]) => unknown)(context, ...args),
    );
    return context !== caller && route.method === "GET" ? untilOutage(context, answer) : answer;
  };
  async function* stream(): AsyncGenerator<unknown> {
    yield* (await call()) as AsyncIterable<unknown>;
  }
  return route.response?.events ? stream() : call();
}

/** Offshoot straight on the cluster, as far as the actor may use it. `signal` ends everything that it is doing. */
export function directOffshoot(installation: Installation, actor: Actor, signal: AbortSignal): Offshoot {
  const context = contextFor(installation, actor, signal);
  const contextUntil = (also?: AbortSignal, report?: (progress: Progress) => void): Context =>
    contextFor(installation, actor, also && also !== signal ? AbortSignal.any([signal, also]) : signal, report);
  const ids = Object.keys(methodRoutes) as (keyof MethodRoutes)[];
  const bound = ids.map((id) => [id, (...args: unknown[]) => callMethod(id, args, contextUntil)]);

  return {
    ...(Object.fromEntries(bound) as RouteMethods),
    async start(command) {
      return (await beginCommand(context, command)).operation;
    },
    async run(command, { signal, onProgress, wait }) {
      return (await beginCommand(contextUntil(signal, onProgress), command)).until(wait);
    },
  };
}
