import { setImmediate as nextTurn } from "node:timers/promises";
import type { ActivityFilter } from "@/lib/model/activity";
import { activityCsv, allActivity } from "@/lib/model/activity-csv";
import type { Channels } from "@/lib/model/channels";
import type { Command, RedeployRequest, Wait } from "@/lib/model/request";
import { withCluster } from "@/lib/model/cluster-names";
import { namesEnvironment, type Route } from "@/lib/model/route";
import { methodRoutes, operationRoutes, routes, type httpRoutes, type MethodRoutes } from "@/lib/model/routes";
import { MAX_USAGE_GROUPS } from "@/lib/model/usage";
import { usageCsvByDay } from "@/lib/model/usage-csv";
import type { ServedOffshoot } from "@/lib/service/served";
import { openApiDocument } from "./openapi";
import { runEvents } from "./run-events";

/** A request whose caller is known and whose input is valid. */
export interface ApiRequest {
  offshoot: ServedOffshoot;
  /** The path's parameters, in order. */
  params: string[];
  /** The fields of the query and the body. */
  input: Record<string, unknown>;
  headers: Headers;
  /** Aborts when the caller leaves. */
  signal: AbortSignal;
  /** Answers with server-sent events. What fails before the first one is an ordinary HTTP error. */
  stream(events: AsyncIterable<object>): Promise<Response>;
  /** Answers with a WebSocket that is joined to the session. */
  socket(session: Channels): Response;
}

type RouteHandler = (request: ApiRequest) => Promise<Response>;

function accepted(collection: string, resource: { id: string }): Response {
  return Response.json(resource, { status: 202, headers: { location: `/api/v1${collection}/${resource.id}` } });
}

async function callMethod(id: keyof MethodRoutes, request: ApiRequest): Promise<Response> {
  const { offshoot, params, input, signal, stream } = request;
  const { query, body, argument, response }: Route = methodRoutes[id];
  const inputs = (query ?? body) ? [argument ? input[argument] : input] : [];
  const result = await (offshoot[id] as (...args: unknown[]) => unknown)(...params, ...inputs, signal);
  if (response?.events) return stream(result as AsyncIterable<object>);
  if (response?.socket) return request.socket(result as Channels);
  if (response?.location) return accepted(response.location, result as { id: string });
  return response?.json ? Response.json(result) : new Response(null, { status: 204 });
}

function commandOf(type: string, name: string | undefined, request: object): Command {
  if (type === "clone") return { type: "deploy", request: { ...request, cloneFrom: name } };
  if (type !== "reset") return (name === undefined ? { type, request } : { type, name, request }) as Command;
  const { options, ...rest }: RedeployRequest = request;
  return { type: "deploy", request: { ...rest, name, options: { ...options, reset: true } } };
}

async function startOperation(id: string, request: ApiRequest): Promise<Response> {
  const { offshoot, params, input, headers, signal, stream } = request;
  const { wait, ...fields }: { wait?: Wait } = input;
  const command = commandOf(id, params[0], fields);
  if (!wait) return accepted("/operations", await offshoot.start(command));
  return headers.get("accept")?.includes("text/event-stream")
    ? stream(runEvents(offshoot, command, wait, signal))
    : Response.json(await offshoot.run(command, { wait, signal }));
}

function csvAnswer(subject: string, text: string): Response {
  const disposition = `attachment; filename="offshoot-${subject}.csv"`;
  return new Response(text, {
    headers: { "content-type": "text/csv; charset=utf-8", "content-disposition": disposition },
  });
}

const httpHandlers: Record<Exclude<keyof typeof httpRoutes, "webhook" | "claimLogin">, RouteHandler> = {
  openapi: async () => Response.json(openApiDocument()),
  activityCsv: async ({ offshoot, input }) =>
    csvAnswer("activity", activityCsv(await allActivity(offshoot, input as ActivityFilter))),
  async usageCsv({ offshoot, input }) {
    let text = "";
    for (const day of usageCsvByDay(await offshoot.usage({ ...input, daily: MAX_USAGE_GROUPS }))) {
      text += day;
      // Other requests are answered in between.
      await nextTurn();
    }
    return csvAnswer("usage", text);
  },
};

/** `?cluster=` becomes part of the environment's name. */
function qualified(id: string, request: ApiRequest): ApiRequest {
  const { cluster, ...input } = request.input;
  const [name = "", ...rest] = request.params;
  const route = routes[id];
  if (typeof cluster !== "string" || !route || id === "clone") return request;
  if (namesEnvironment(route)) return { ...request, input, params: [withCluster(name, cluster), ...rest] };
  if (id !== "events" || typeof input.environment !== "string") return request;
  return { ...request, input: { environment: withCluster(input.environment, cluster) } };
}

/** Answers the row of the route table that has this id. */
export function handleRoute(id: string, given: ApiRequest): Promise<Response> {
  const request = qualified(id, given);
  if (id in methodRoutes) return callMethod(id as keyof MethodRoutes, request);
  if (id in operationRoutes) return startOperation(id, request);
  return httpHandlers[id as keyof typeof httpHandlers](request);
}
