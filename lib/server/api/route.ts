import type { z } from "zod";
import type { ServedOffshoot } from "@/lib/service/served";
import { readBody, readQuery } from "./input";

/** What a route gets once its caller is known. */
export interface Exchange {
  request: Request;
  offshoot: ServedOffshoot;
  /** Aborts when the caller leaves. */
  signal: AbortSignal;
  /** Answers with server-sent events. What fails before the first one is an ordinary HTTP error. */
  stream(events: AsyncIterable<object>): Promise<Response>;
}

interface Description {
  id: string;
  method: "GET" | "POST" | "DELETE";
  /** Under /api/v1, with `{name}` for a segment. */
  path: string;
  summary: string;
  query?: z.ZodRawShape;
  body?: z.ZodType;
  answers: { status: 200 | 202 | 204; description: string; json?: z.ZodType; events?: z.ZodType }[];
}

export interface Route extends Description {
  handle(exchange: Exchange, segments: Record<string, string>): Promise<Response>;
}

type SegmentsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | SegmentsOf<Rest> : never;

interface Declaration<Path extends string, Query extends z.ZodRawShape, Body> extends Description {
  path: Path;
  query?: Query;
  body?: z.ZodType<Body>;
  /** Gives a response, or else a value to send as JSON. */
  handle(
    input: Exchange & { segments: Record<SegmentsOf<Path>, string>; query: z.infer<z.ZodObject<Query>>; body: Body },
  ): Promise<object>;
}

/** One declaration gives the handler's types, the validation of its input and its part of the OpenAPI document. */
export function route<Path extends string, Query extends z.ZodRawShape = Record<never, never>, Body = undefined>(
  declared: Declaration<Path, Query, Body>,
): Route {
  return {
    ...declared,
    async handle(exchange, segments) {
      const query = readQuery(new URL(exchange.request.url).searchParams, declared.query ?? {});
      const body = declared.body && (await readBody(exchange.request, declared.body));
      const input = { ...exchange, segments, query, body } as Parameters<typeof declared.handle>[0];
      const answer = await declared.handle(input);
      return answer instanceof Response ? answer : Response.json(answer);
    },
  };
}
