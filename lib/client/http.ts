import type { Route } from "@/lib/model/route";
import { methodRoutes } from "@/lib/model/routes";
import type { Offshoot, RouteMethods } from "@/lib/model/service";
import { commandCall, routeCall } from "./calls";
import { Endpoint, type ServerChoice } from "./endpoint";
import { reconnectingEvents } from "./events";
import { runCommand } from "./run";

function httpMethod(endpoint: Endpoint, route: Route): (...args: unknown[]) => unknown {
  if (route.response?.socket) return async (...args) => endpoint.socket(routeCall(route, args));
  if (route.response?.json) return async (...args) => endpoint.json(routeCall(route, args));
  if (!route.response?.events) return async (...args) => endpoint.done(routeCall(route, args));
  return async function* (...args) {
    const call = routeCall(route, args);
    try {
      yield* endpoint.events(call);
    } catch (error) {
      if (!call.signal?.aborted) throw error;
    }
  };
}

/** Offshoot through a server, for the browser and the command line. */
export function httpOffshoot(choice: ServerChoice): Offshoot {
  const endpoint = new Endpoint(choice);
  const methods = Object.entries(methodRoutes).map(([id, route]) => [id, httpMethod(endpoint, route)]);
  return {
    ...(Object.fromEntries(methods) as RouteMethods),
    events: (environment, signal) => reconnectingEvents(endpoint, environment, signal),
    start: async (command) => endpoint.json(commandCall(command)),
    run: (command, options) => runCommand(endpoint, command, options),
  };
}
