import { invalid } from "@/lib/model/error";
import type { Command, DeployRequest } from "@/lib/model/request";
import { PATH_PARAMETER, splitArguments, type Route } from "@/lib/model/route";
import { operationRoutes } from "@/lib/model/routes";
import type { Call } from "./endpoint";

function pathSegment(value: string = ""): string {
  // A URL folds these away however they are encoded, and the call would reach another route.
  if (!/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
  throw invalid("bad-name", `${JSON.stringify(value)} is not a name.`, "Use lower-case letters, digits and hyphens.");
}

function withoutPaths({ paths, ...body }: DeployRequest): DeployRequest {
  if (!paths?.length) return body;
  throw invalid("local-paths", "A server cannot read manifests from the caller's disk.", "Send their text as `files`.");
}

function payloadOf({ argument, fields, body }: Route, input: unknown): unknown {
  if (argument) return { [argument]: input };
  if (fields) return Object.fromEntries(fields.map((field) => [field, Object(input)[field]]));
  return body === "DeployRequest" ? withoutPaths(input as DeployRequest) : input;
}

/** The request that stands for a method's arguments. */
export function routeCall(route: Route, args: unknown[]): Call {
  const { params, input, signal } = splitArguments(route, args);
  const path = route.path.replace(PATH_PARAMETER, () => pathSegment(params.shift()));
  const payload = payloadOf(route, input);
  // Where a route takes both, the query is used: some proxies drop the body of a DELETE, and the digest with it.
  return route.query
    ? { method: route.method, path, query: payload as Call["query"], signal }
    : { method: route.method, path, body: payload, signal };
}

export function commandCall(command: Command): Call {
  const args = "name" in command ? [command.name, command.request] : [command.request];
  return routeCall(operationRoutes[command.type], args);
}
