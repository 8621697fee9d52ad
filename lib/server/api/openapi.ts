import { z } from "zod";
import { pathParameters, type Route, type ShapeName } from "@/lib/model/route";
import { routes } from "@/lib/model/routes";
import * as shapes from "@/lib/model/shapes";
import { PROBLEM_JSON } from "./error-document";
import { isSentAsJson, queryFields } from "./input";

/** Each shape of the model is a component, under the name that the code has for it. */
const components = z.registry<{ id: string }>();
for (const [id, shape] of Object.entries<unknown>(shapes)) {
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

function content(types: Record<string, ShapeName | undefined>): object | undefined {
  const offered = Object.entries(types).flatMap(([type, name]) =>
    name ? [[type, { schema: schemaOf(shapes[name]) }]] : [],
  );
  return offered.length > 0 ? Object.fromEntries(offered) : undefined;
}

const operationResponses = {
  202: {
    description: "The operation has started, and goes on without the caller",
    content: content({ "application/json": "Operation" }),
  },
  200: {
    description: "With `wait`: how it ended, also if it failed. With `Accept: text/event-stream`, progress comes first",
    content: content({ "application/json": "Result", "text/event-stream": "RunEvent" }),
  },
};

const idempotencyKey = {
  name: "Idempotency-Key",
  in: "header",
  required: false,
  description: "The same request with the same key, from the same caller, is carried out once",
  schema: { type: "string" },
};

function responsesOf({ response }: Route): object {
  if (!response) return operationResponses;
  const { description, json, events, location, contentType, socket } = response;
  const status = socket ? 101 : location ? 202 : (json ?? events ?? contentType) ? 200 : 204;
  return { [status]: { description, content: content({ "application/json": json, "text/event-stream": events }) } };
}

function describeRoute(id: string, route: Route): object {
  const { summary, body } = route;
  const inPath = pathParameters(route).map((name) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(queryFields(route)).map(([name, shape]) => ({
    name,
    in: "query",
    required: !z.safeParse(shape, undefined).success,
    ...(isSentAsJson(shape)
      ? { content: { "application/json": { schema: schemaOf(shape) } } }
      : { schema: schemaOf(shape) }),
  }));
  const refusal = { description: "The cause and its fix", content: content({ [PROBLEM_JSON]: "ErrorDocument" }) };
  return {
    operationId: id,
    summary,
    parameters: [...inPath, ...inQuery, ...(route.idempotent || !route.response ? [idempotencyKey] : [])],
    requestBody: body && {
      required: !shapes[body].safeParse({}).success,
      content: content({ "application/json": body }),
    },
    responses: { ...responsesOf(route), default: refusal },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [id, route] of Object.entries(routes)) {
    (paths[route.path] ??= {})[route.method.toLowerCase()] = describeRoute(id, route);
  }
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
