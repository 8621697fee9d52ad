// Every shape that a route may name. Each is a component of the OpenAPI document, unless its name ends in "Query".
import { z } from "zod";
import { LogLine } from "./stream";

export * from "./activity";
export * from "./brake";
export * from "./bulk";
export * from "./cleanup";
export * from "./commits";
export * from "./component";
export * from "./env";
export * from "./environment";
export * from "./error-document";
export * from "./expiry";
export * from "./forge";
export * from "./history";
export * from "./hold";
export * from "./inside";
export * from "./job-run";
export * from "./login";
export * from "./operation";
export * from "./overview";
export * from "./plan";
export * from "./preconditions";
export * from "./problem";
export * from "./project";
export * from "./request";
export * from "./rights";
export * from "./run-event";
export * from "./setup";
export * from "./share";
export * from "./sleep";
export * from "./stream";
export * from "./token";
export { UsageFilter, UsageQuery, UsageReport } from "./usage";

export const BranchQuery = z.object({ q: z.string().optional() });
export const EventsQuery = z.object({ environment: z.string().optional() });
export const PipelineQuery = z.object({
  branch: z.string(),
  commit: z.string().regex(/^[0-9a-f]{40}$/, "it must be a commit's full id"),
});

export const LogBatch = z.array(LogLine);
export const OpenApiDocument = z.looseObject({ openapi: z.string() });
export const StaleCount = z.object({ count: z.number().int() });
