import { z } from "zod";
import * as activity from "@/lib/model/activity";
import * as brake from "@/lib/model/brake";
import * as environment from "@/lib/model/environment";
import * as error from "@/lib/model/error-document";
import * as expiry from "@/lib/model/expiry";
import * as forge from "@/lib/model/forge";
import * as history from "@/lib/model/history";
import * as hold from "@/lib/model/hold";
import * as operation from "@/lib/model/operation";
import * as plan from "@/lib/model/plan";
import * as problem from "@/lib/model/problem";
import * as project from "@/lib/model/project";
import * as request from "@/lib/model/request";
import * as rights from "@/lib/model/rights";
import * as runEvent from "@/lib/model/run-event";
import * as service from "@/lib/model/service";
import * as stream from "@/lib/model/stream";
import * as token from "@/lib/model/token";
import { PROBLEM_JSON } from "./error-document";
import type { Route } from "./route";

const model = [
  rights,
  activity,
  brake,
  environment,
  error,
  expiry,
  forge,
  history,
  hold,
  operation,
  plan,
  problem,
  project,
  request,
  runEvent,
  service,
  stream,
  token,
];

/** Each shape of the model is a component, under the name that the code has for it. */
const components = z.registry<{ id: string }>();
for (const [id, shape] of model.flatMap((module) => Object.entries<unknown>(module))) {
  if (shape instanceof z.ZodType && !id.endsWith("Query")) components.add(shape, { id });
}

const uri = (id: string): string => `#/components/schemas/${id}`;

function bare({ $schema, $id, id, ...schema }: z.core.JSONSchema.BaseSchema): object {
  return schema;
}

function schemaOf(shape: z.core.$ZodType): object {
  const id = components.get(shape)?.id;
  if (id) return { $ref: uri(id) };
  if (shape instanceof z.ZodArray) return { type: "array", items: schemaOf(shape.element) };
  return bare(z.toJSONSchema(shape, { io: "input" }));
}

function content(types: Record<string, z.ZodType | undefined>): object | undefined {
  const offered = Object.entries(types).flatMap(([type, shape]) =>
    shape ? [[type, { schema: schemaOf(shape) }]] : [],
  );
  return offered.length > 0 ? Object.fromEntries(offered) : undefined;
}

function describe({ id, path, summary, query = {}, body, answers }: Omit<Route, "handle">): object {
  const inPath = [...path.matchAll(/{(\w+)}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query).map(([name, shape]) => ({
    name,
    in: "query",
    required: !z.safeParse(shape, undefined).success,
    schema: schemaOf(shape),
  }));
  const responses = answers.map(({ status, description, json, events }) => [
    status,
    { description, content: content({ "application/json": json, "text/event-stream": events }) },
  ]);
  const refusal = { description: "The cause and its fix", content: content({ [PROBLEM_JSON]: error.ErrorDocument }) };
  return {
    operationId: id,
    summary,
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: !body.safeParse({}).success, content: content({ "application/json": body }) },
    responses: { ...Object.fromEntries(responses), default: refusal },
  };
}

export function openApiDocument(routes: Omit<Route, "handle">[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method.toLowerCase()] = describe(route);
  const { schemas } = z.toJSONSchema(components, { io: "input", uri });
  return {
    openapi: "3.1.0",
    info: { title: "Offshoot", version: "1", description: "Review environments on Kubernetes." },
    servers: [{ url: "/api/v1" }],
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(Object.entries(schemas).map(([id, schema]) => [id, bare(schema)])),
    },
  };
}
