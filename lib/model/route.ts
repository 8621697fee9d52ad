import type { z } from "zod";
import type { Permission } from "./access";
import type { Channels } from "./channels";
import type { DeployRequest } from "./request";
import type * as shapes from "./shapes";

type Shapes = typeof shapes;

/** A route names its shapes, and does not import them, so that the browser's client loads no zod. */
export type ShapeName = { [Name in keyof Shapes]: Shapes[Name] extends z.ZodType ? Name : never }[keyof Shapes];

/**
 * Where a permission has to hold: on the environment or the project in the path, in at least one project, or in every
 * project at once.
 */
export type PermissionScope = "environment" | "project" | "anyProject" | "everyProject";

/** One row of the route table. */
export interface Route {
  method: "GET" | "POST" | "DELETE";
  /** Under /api/v1, with `{name}` for a parameter. */
  path: string;
  summary: string;
  /**
   * `byRequest`: it depends on what is asked, and `lib/service/authorization.ts` must have a check of the route's name.
   * `webhookSecret` and `deviceCode`: there is no caller, and the request proves itself.
   */
  permission: readonly [Permission, PermissionScope] | "byRequest" | "webhookSecret" | "deviceCode";
  query?: ShapeName;
  body?: ShapeName;
  /** The method takes this one field of the query or body, in place of an object. */
  argument?: string;
  /** The client sends only these fields, because callers pass larger objects and a server refuses unknown fields. */
  fields?: readonly string[];
  /** The work stops when the caller leaves, as a stream's always does. The method takes a signal last. */
  abortable?: true;
  /** A repeat with the same `Idempotency-Key` does nothing again. That holds for every operation too. */
  idempotent?: true;
  /** Absent for an operation, since all operations answer alike. With neither `json` nor `events` it is a 204. */
  response?: {
    description: string;
    json?: ShapeName;
    events?: ShapeName;
    /** Makes it a WebSocket, and the method's result `Channels`. The row must be `abortable`. */
    socket?: true;
    /** Makes it a 202, whose `Location` is this path and the `id` of the answer. */
    location?: string;
    /** For an answer that is neither JSON nor events. */
    contentType?: string;
  };
}

export const PATH_PARAMETER = /{(\w+)}/g;

export function pathParameters({ path }: Route): string[] {
  return [...path.matchAll(PATH_PARAMETER)].map(([, name = ""]) => name);
}

/** Its first parameter is an environment, as NAME or NAME@CLUSTER. */
export function namesEnvironment({ path }: Route): boolean {
  return path.startsWith("/environments/{name}");
}

/** A method's arguments are the path's parameters, then the query or body if it has one, and then a signal. */
export function splitArguments(
  route: Route,
  args: unknown[],
): { params: string[]; input: unknown; signal?: AbortSignal } {
  const count = pathParameters(route).length;
  const hasInput = Boolean(route.query ?? route.body);
  const isAbortable = Boolean(route.abortable ?? route.response?.events);
  return {
    params: args.slice(0, count) as string[],
    input: hasInput ? args[count] : undefined,
    signal: isAbortable ? (args[count + Number(hasInput)] as AbortSignal | undefined) : undefined,
  };
}

/** On the cluster, a deploy may also name paths on the caller's disk. */
type Value<Name> = Name extends "DeployRequest" ? DeployRequest : z.infer<Shapes[Name & ShapeName]>;

type PathArguments<Path> = Path extends `${string}{${string}}${infer Rest}` ? [string, ...PathArguments<Rest>] : [];

type InputArgument<Row> = Row extends { query: infer Name } | { body: infer Name }
  ? [input: Row extends { argument: infer Field } ? Value<Name>[Field & keyof Value<Name>] : Value<Name>]
  : [];

/** What the function behind a route gets after its context. */
export type RouteArguments<Row extends Route> = [...PathArguments<Row["path"]>, ...InputArgument<Row>];

export type RouteResult<Row extends Route> = Row["response"] extends { events: infer Name }
  ? AsyncIterable<Value<Name>>
  : Row["response"] extends { json: infer Name }
    ? Promise<Value<Name>>
    : Row["response"] extends { socket: true }
      ? Promise<Channels>
      : Promise<void>;

/** A caller may leave out an input that requires nothing. */
type OptionalIfEmpty<Input> = Input extends [infer Given]
  ? undefined extends Given
    ? [input?: Given]
    : Record<never, never> extends Given
      ? [input?: Given]
      : Input
  : [];

type TrailingArguments<Row extends Route> = Row["response"] extends { events: string }
  ? [...InputArgument<Row>, signal: AbortSignal]
  : Row extends { abortable: true }
    ? [...InputArgument<Row>, signal?: AbortSignal]
    : OptionalIfEmpty<InputArgument<Row>>;

/** The method of `Offshoot` that a row stands for. */
export type RouteMethod<Row extends Route> = (
  ...args: [...PathArguments<Row["path"]>, ...TrailingArguments<Row>]
) => RouteResult<Row>;
