import { expect, test } from "vitest";
import { z } from "zod";
import { pathParameters } from "@/lib/model/route";
import { routes } from "@/lib/model/routes";
import * as shapes from "@/lib/model/shapes";

const rows = Object.entries(routes);

test("a permission on an environment or a project has its name first in the path", () => {
  const parameters: Partial<Record<string, string>> = { environment: "name", project: "project" };
  for (const [id, route] of rows) {
    const expected = typeof route.permission === "string" ? undefined : parameters[route.permission[1]];
    if (expected) expect.soft(pathParameters(route)[0], id).toBe(expected);
  }
});

test("the client leaves out no field of a route's input", () => {
  for (const [id, { query, body, argument, fields }] of rows) {
    const name = query ?? body;
    if (!name) continue;
    expect(shapes[name], id).toBeInstanceOf(z.ZodObject);
    const sent = argument ? [argument] : fields;
    if (sent) expect.soft(sent, id).toEqual(Object.keys((shapes[name] as z.ZodObject).shape));
  }
});

test("no two rows have the same method and path", () => {
  expect(new Set(rows.map(([, { method, path }]) => `${method} ${path}`)).size).toBe(rows.length);
});
