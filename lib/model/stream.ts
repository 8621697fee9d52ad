import { z } from "zod";
import { Environment, EnvironmentState } from "./environment";

export const Connection = z.object({
  connected: z.boolean(),
  message: z.string().optional(),
  fix: z.string().optional(),
});
export type Connection = z.infer<typeof Connection>;

/** One of several clusters. One that is not `connected` and has no `message` is being read for the first time. */
export const ClusterState = Connection.extend({
  name: z.string(),
  /** Of one that is not connected: when its environments were last known to be as they are listed. */
  lastSeenAt: z.string().optional(),
});
export type ClusterState = z.infer<typeof ClusterState>;

/** Only in the list's stream, and only if offshoot.yaml has `clusters`. */
const clusters = z.array(ClusterState).optional();

/**
 * One server-sent event. A stream starts with a `snapshot`. For one environment it holds that environment's state,
 * and `state` events follow. For the list it holds the first page, and `row` events follow; a row whose status is
 * `deleted` has left the list.
 */
export const StreamEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("snapshot"),
    connection: Connection,
    clusters,
    items: z.array(Environment).optional(),
    state: EnvironmentState.nullable().optional(),
  }),
  z.object({ type: z.literal("row"), environment: Environment }),
  z.object({ type: z.literal("state"), state: EnvironmentState }),
  z.object({ type: z.literal("connection"), connection: Connection, clusters }),
]);
export type StreamEvent = z.infer<typeof StreamEvent>;

export const LogQuery = z.object({
  /** Such as `Deployment/web`. With neither a workload nor a pod, all pods are read. */
  workload: z.string().optional(),
  pod: z.string().optional(),
  container: z.string().optional(),
  previous: z.boolean().optional(),
  follow: z.boolean().optional(),
  tail: z.number().int().min(0).max(100_000).optional(),
});
export type LogQuery = z.infer<typeof LogQuery>;

export const LogLine = z.object({
  pod: z.string(),
  container: z.string(),
  time: z.string().nullable(),
  text: z.string(),
  /** Offshoot's own remark, such as why a container has no log. */
  notice: z.boolean().optional(),
});
export type LogLine = z.infer<typeof LogLine>;
