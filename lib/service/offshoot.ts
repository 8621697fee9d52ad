import { beginAny } from "@/lib/controllers/begin";
import type { ConditionalRequest } from "@/lib/model/preconditions";
import { splitArguments, type Route } from "@/lib/model/route";
import { methodRoutes, type MethodRoutes } from "@/lib/model/routes";
import type { Actor, Offshoot, Progress, RouteMethods } from "@/lib/model/service";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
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

/** Authorises a call, and then makes it. The types of `Methods` and `RouteMethods` come from the same row. */
function callMethod(
  id: keyof MethodRoutes,
  given: unknown[],
  contextUntil: (signal?: AbortSignal) => Context,
): unknown {
  const route: Route = methodRoutes[id];
  const { params, input, signal } = splitArguments(route, given);
  const args = (route.query ?? route.body) ? [...params, route.argument ? input : (input ?? {})] : params;
  const { preconditions }: ConditionalRequest = Object(input);
  const context = { ...contextUntil(signal), preconditions };
  const call = async (): Promise<unknown> => {
    await authorizeMethod(context, id, args);
    return (methods[id] as (...all: unknown[]) => unknown)(context, ...args);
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
      await authorizeCommand(context, command);
      return (await beginAny(context, command)).operation;
    },
    async run(command, { signal, onProgress, wait }) {
      await authorizeCommand(context, command);
      return (await beginAny(contextUntil(signal, onProgress), command)).until(wait);
    },
  };
}
