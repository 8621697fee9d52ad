import type { Offshoot } from "@/lib/model/service";
import type { LogLine } from "@/lib/model/stream";
import { httpCleanup } from "./cleanup";
import { Endpoint, type ServerChoice } from "./endpoint";
import { reconnectingEvents } from "./events";
import { httpExpiry } from "./expiry";
import { commandCall, deployBody, path } from "./paths";
import { runCommand } from "./run";

/** Offshoot through a server, for the browser and the command line. */
export function httpOffshoot(choice: ServerChoice): Offshoot {
  const endpoint = new Endpoint(choice);
  return {
    ...httpCleanup(endpoint),
    ...httpExpiry(endpoint),
    overview: () => endpoint.json({ path: "/overview" }),
    branches: async (project, q) => endpoint.json({ path: path`/projects/${project}/branches`, query: { q } }),
    pipeline: async (project, { branch, commit }) =>
      endpoint.json({ path: path`/projects/${project}/pipeline`, query: { branch, commit } }),
    tokens: () => endpoint.json({ path: "/tokens" }),
    createToken: (body) => endpoint.json({ method: "POST", path: "/tokens", body }),
    revokeToken: async (id) => endpoint.done({ method: "DELETE", path: path`/tokens/${id}` }),
    configuration: () => endpoint.json({ path: "/configuration" }),
    checks: () => endpoint.json({ path: "/checks" }),
    inbox: () => endpoint.json({ path: "/inbox" }),
    list: (query) => endpoint.json({ path: "/environments", query }),
    status: async (name) => endpoint.json({ path: path`/environments/${name}` }),

    plan: async (request, signal) =>
      endpoint.json({ method: "POST", path: "/plans", body: deployBody(request), signal }),
    planTeardown: async (name) => endpoint.json({ path: path`/environments/${name}/teardown-plan` }),
    start: async (command) => endpoint.json(commandCall(command)),
    run: (command, options) => runCommand(endpoint, command, options),
    operation: async (id) => endpoint.json({ path: path`/operations/${id}` }),
    visit: async (name) => endpoint.json({ method: "POST", path: path`/environments/${name}/visit` }),

    history: async (name) => endpoint.json({ path: path`/environments/${name}/history` }),
    compare: (query) => endpoint.json({ path: "/comparisons", query }),
    drift: async (name) => endpoint.json({ path: path`/environments/${name}/drift` }),

    // Callers pass whole rows as references, so only the four fields are taken.
    object: async (environment, { apiVersion, kind, namespace, name }) =>
      endpoint.json({ path: path`/environments/${environment}/object`, query: { apiVersion, kind, namespace, name } }),
    restart: async (environment, { apiVersion, kind, namespace, name }) =>
      endpoint.done({
        method: "POST",
        path: path`/environments/${environment}/restart`,
        body: { apiVersion, kind, namespace, name },
      }),
    async *logs(name, query, signal) {
      try {
        yield* endpoint.events<LogLine[]>({ path: path`/environments/${name}/logs`, query, signal });
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    },
    events: (environment, signal) => reconnectingEvents(endpoint, environment, signal),
  };
}
