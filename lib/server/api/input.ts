import { z } from "zod";
import { didYouMean } from "@/lib/manifests/suggest";
import { invalid, OffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { problem, type Problem } from "@/lib/model/problem";
import { namesEnvironment, type Route } from "@/lib/model/route";
import * as shapes from "@/lib/model/shapes";

const SEE_REFERENCE = "/api/v1/openapi.json describes what each route takes.";
const MOST_PROBLEMS = 20;

/** Faults of a value, which a person may have typed into a form. Any other is in the shape of the request. */
const ofValues = new Set(["invalid_format", "too_big", "too_small", "custom"]);

function badRequest(problems: Problem[]): OffshootError {
  const shown = problems.slice(0, MOST_PROBLEMS);
  const message = shown.map((each) => each.message).join(" ");
  const fix = shown[0]?.fix ?? SEE_REFERENCE;
  return new OffshootError({ class: "invalid", code: "bad-request", message, fix, problems: shown });
}

function fault(field: string, message: string, hint: string = ""): Problem {
  return problem({ code: "bad-request", field, message, fix: hint + SEE_REFERENCE });
}

/** The names that the object at this path may have. */
function namesAt(shape: z.core.$ZodType | undefined, path: PropertyKey[]): string[] {
  if (shape instanceof z.ZodOptional) return namesAt(shape.unwrap(), path);
  if (!(shape instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(shape.shape) : namesAt(shape.shape[String(path[0])], path.slice(1));
}

function validate<T>(shape: z.ZodType<T>, value: unknown, noun: "field" | "query parameter"): T {
  const parsed = shape.safeParse(value, { error: ({ input }) => (input === undefined ? "it is required" : undefined) });
  if (parsed.success) return parsed.data;
  throw badRequest(
    parsed.error.issues.slice(0, MOST_PROBLEMS).flatMap((issue) => {
      const nameOf = (...last: string[]): string => [...issue.path, ...last].join(".").slice(0, 200);
      if (issue.code === "unrecognized_keys") {
        return issue.keys.slice(0, MOST_PROBLEMS).map((key) => {
          const hint = didYouMean(key.slice(0, 200), namesAt(shape, issue.path));
          return fault(nameOf(key), `There is no ${noun} ${JSON.stringify(nameOf(key))}.`, hint);
        });
      }
      const subject = issue.path.length > 0 ? `The ${noun} ${JSON.stringify(nameOf())}` : "The body";
      const found = fault(nameOf(), `${subject} is not valid: ${issue.message.replace(/^Invalid \w+: |\.$/g, "")}.`);
      return ofValues.has(issue.code) ? { ...found, fix: "Correct it, and try again." } : found;
    }),
  );
}

/** Whether a query parameter of this shape is written as JSON. */
export function isSentAsJson(shape: z.core.$ZodType | undefined): boolean {
  if (shape instanceof z.ZodOptional) return isSentAsJson(shape.unwrap());
  return shape instanceof z.ZodObject || shape instanceof z.ZodArray;
}

function typed(shape: z.core.$ZodType | undefined, text: string): unknown {
  if (shape instanceof z.ZodOptional) return typed(shape.unwrap(), text);
  if (shape instanceof z.ZodNumber && /^-?\d+$/.test(text)) return Number(text);
  if (shape instanceof z.ZodBoolean && /^(true|false|1|0)$/.test(text)) return text === "true" || text === "1";
  if (!isSentAsJson(shape)) return text;
  try {
    return JSON.parse(text);
  } catch {
    // The shape refuses the text, and names the parameter.
    return text;
  }
}

/** An unknown name is refused: a misspelt `selector` would list everything, and `dryRun` on a DELETE would delete. */
function readQuery(search: URLSearchParams, fields: z.ZodRawShape): Record<string, unknown> {
  const given = new Map<string, unknown>();
  for (const [name, text] of search) {
    if (given.has(name)) throw badRequest([fault(name, `The query parameter ${JSON.stringify(name)} is given twice.`)]);
    given.set(name, text === "" ? undefined : typed(fields[name], text));
  }
  return validate(z.strictObject(fields), Object.fromEntries(given), "query parameter");
}

export async function readBytes(request: Request, most: number = limits.requestBytes): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = Number(request.headers.get("content-length"));
  if (size <= most) {
    size = 0;
    // Reads on past the limit and keeps nothing: a caller whose upload is cut off never sees the answer.
    for await (const chunk of request.body ?? []) {
      size += chunk.length;
      if (size <= most) chunks.push(chunk);
      else if (size > 4 * most) break;
    }
  }
  if (size <= most) return Buffer.concat(chunks);
  throw new OffshootError({
    class: "too-large",
    code: "request-too-large",
    message: `The request's body is larger than the limit of ${most < 2 ** 20 ? `${most} bytes` : `${most / 2 ** 20} MiB`}.`,
    fix: "Send fewer or smaller manifests, or let the server read them from the project's source.",
  });
}

/** JSON whatever the Content-Type says, since `curl -d` calls everything a form. No body reads as `{}`. */
async function readBody(request: Request, shape: z.ZodType, most?: number): Promise<unknown> {
  const bytes = await readBytes(request, most);
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim() || "{}");
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret parameter.
    const position = /at position \d+/.exec(String(error))?.[0];
    throw invalid(
      "bad-json",
      `The request's body is not JSON in UTF-8${position ? ` (${position})` : ""}.`,
      `Send one JSON object. ${SEE_REFERENCE}`,
    );
  }
  return validate(shape, value, "field");
}

const wait = shapes.Wait.optional().describe(
  "Holds the answer until all is applied, or until the rollout or teardown has ended",
);

const cluster = z.string().optional().describe("The environment's cluster, where several have its name");

/** The query parameters that a route takes. Every operation takes `wait`. */
export function queryFields(route: Route): z.ZodRawShape {
  const { query, body, response } = route;
  const isAboutOne = namesEnvironment(route) || body === "DeployRequest" || query === "EventsQuery";
  const shape = query && shapes[query];
  return {
    ...(!response && { wait }),
    ...(isAboutOne && { cluster }),
    ...(shape instanceof z.ZodObject && shape.shape),
  };
}

/** The valid fields of a request's query and body. Where both have one, the query's counts. */
export async function readInput(
  route: Route,
  url: URL,
  request: Request,
  mostBytes?: number,
): Promise<Record<string, unknown>> {
  const query = Object.entries(readQuery(url.searchParams, queryFields(route)));
  const body = route.body && (await readBody(request, shapes[route.body], mostBytes));
  return { ...Object(body), ...Object.fromEntries(query.filter(([, value]) => value !== undefined)) };
}
