import { Argument, Command, Option } from "commander";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { wholeNumber } from "@/lib/cli/flags";
import { configSchema } from "@/lib/config/json-schema";
import { openApiDocument } from "@/lib/server/api/openapi";
import { breaksBetween } from "./breaks";
import { apiSurface, bare, commandSchemas } from "./surfaces";

const text = z.string();
const event = (type: string, more = {}) => z.object({ type: z.literal(type), ...more });
const between = (side: "takes" | "gives", ...shapes: z.ZodType[]) => {
  const [was, now] = shapes.map((shape) => ({ [side]: { it: z.toJSONSchema(shape, { io: "input" }) } }));
  return breaksBetween(was!, now!);
};
type Case = [said: string, was: z.ZodType, now: z.ZodType];

describe("of what Offshoot takes", () => {
  test.for<Case>([
    ["it > a is gone", z.object({ a: text.optional() }), z.object({})],
    ["it now requires a", z.object({ a: text.optional() }), z.object({ a: text })],
    ["it now requires b", z.object({}), z.object({ b: text })],
    ['it has lost "b"', z.enum(["a", "b"]), z.enum(["a"])],
    ['it now takes only ["a"]', text, z.enum(["a"])],
    ["it can no longer be null", text.nullable(), text],
    ["it can no longer be number", z.number(), z.int()],
    ["it can no longer be anything", z.unknown(), text],
    ["it has a lower maxLength", text.max(9), text.max(8)],
    ["it has a higher minimum", z.number(), z.number().min(1)],
    ["it has another pattern", text, text.regex(/a/)],
    ["it has another default", text.default("a"), text.default("b")],
    ["it now refuses other keys", z.object({}), z.strictObject({})],
    ["it > * > * can no longer be string", z.array(z.record(text, text)), z.array(z.record(text, z.number()))],
  ])("a break is found: %s", ([said, was, now]) => expect(between("takes", was, now)).toEqual([said]));

  test("more keys, values, types and room break nothing", () => {
    const was = z.strictObject({ a: z.enum(["a"]), b: z.int().max(1), c: text.regex(/a/) });
    const now = z.object({ a: z.enum(["a", "b"]), b: z.number().max(2).nullish(), c: text, d: text.optional() });
    expect(between("takes", was, now)).toEqual([]);
  });
});

describe("of what Offshoot gives", () => {
  test.for<Case>([
    ["it > a is gone", z.object({ a: text }), z.object({ b: text })],
    ["it may now lack a", z.object({ a: text }), z.object({ a: text.optional() })],
    ["it may now be null", text, text.nullable()],
    ["it may now be number", z.int(), z.number()],
    ['it has lost "b"', z.enum(["a", "b"]), z.enum(["a", "c"])],
    ['it > type has lost "b"', z.union([event("a"), event("b")]), event("a")],
  ])("a break is found: %s", ([said, was, now]) => expect(between("gives", was, now)).toEqual([said]));

  test("more fields and more kinds of event break nothing", () => {
    expect(between("gives", event("a"), z.union([event("b"), event("a", { more: text })]))).toEqual([]);
  });
});

describe("of the HTTP API", () => {
  const document = bare(openApiDocument());
  test.for<[string, (changed: any) => unknown]>([
    ["POST /api/v1/plans is gone", ({ paths }) => delete paths["/plans"]],
    ["POST /api/v1/deploys 202 application/json is gone", ({ paths }) => delete paths["/deploys"].post.responses[202]],
    ["GET /api/v1/environments > selector is gone", ({ paths }) => paths["/environments"].get.parameters.shift()],
    ["environments now requires q", ({ paths }) => (paths["/environments"].get.parameters[1].required = true)],
    ["operationId has lost", ({ paths }) => (paths["/plans"].post.operationId = "other")],
    ["body > options > adopt is gone", ({ components }) => delete components.schemas.DeployOptions.properties.adopt],
    ["blockers > * > fix is gone", ({ components }) => delete components.schemas.Problem.properties.fix],
  ])("a break is found: %s", ([said, change]) => {
    const changed = structuredClone(document);
    change(changed);
    expect(breaksBetween(apiSurface(document), apiSurface(changed)).join("\n")).toContain(said);
  });
});

test("a key that has left offshoot.yaml is found", () => {
  const changed: any = configSchema();
  delete changed.properties.projects.additionalProperties.properties.ttl;
  const breaks = breaksBetween({ takes: { file: configSchema() } }, { takes: { file: changed } });
  expect(breaks).toEqual(["file > projects > * > ttl is gone"]);
});

describe("of the command line", () => {
  const go = (...parts: (string | Option | Argument)[]) =>
    parts.reduce<Command>((command, part) => {
      if (typeof part === "string") return part.startsWith("-") ? command.option(part) : command.argument(part);
      return part instanceof Option ? command.addOption(part) : command.addArgument(part);
    }, new Command("go"));
  const to = () => new Option("--to <n>");
  const surface = (command: Command) => bare({ takes: commandSchemas(new Map([[command.name(), command]])) });

  test.for<[string, Command, Command]>([
    ["go is gone", go(), new Command("run")],
    ["go > alias g is gone", go().alias("g"), go()],
    ["go > --yes is gone", go("--yes"), go()],
    ["go > -y is gone", go("-y, --yes"), go("--yes")],
    ['go > -y has lost "--yes"', go("-y, --yes"), go("--yes", "-y, --yaml")],
    ["go > --to can no longer be boolean", go("--to [n]"), go("--to <n>")],
    ["go now requires --to", go(to()), go(to().makeOptionMandatory())],
    ['go > --to has lost "b"', go(to().choices(["a", "b"])), go(to().choices(["a"]))],
    ['go > --to now refuses "0"', go(to().argParser(wholeNumber(0, 9))), go(to().argParser(wholeNumber(1, 9)))],
    ["go > --to now conflicts with yes", go(to()), go(to().conflicts("yes"))],
    ["go now requires argument 1", go("[name]"), go("<name>")],
    ["go > argument 1 can no longer be array", go("[name...]"), go("[name]")],
    ["go > argument 2 is gone", go("[a]", "[b]"), go("[a]")],
  ])("a break is found: %s", ([said, was, now]) => expect(breaksBetween(surface(was), surface(now))).toEqual([said]));

  test("a new flag, and an argument that is no longer needed, break nothing", () => {
    expect(breaksBetween(surface(go("<a>")), surface(go("[a]", "[b]", "--yes")))).toEqual([]);
  });
});
