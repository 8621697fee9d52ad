import { z } from "zod";
import { ProjectInfo } from "./project";
import { Rights } from "./rights";
import { ClusterState, Connection } from "./stream";

export const Overview = z.object({
  actor: z.string(),
  rights: Rights,
  /** The kubeconfig context. */
  cluster: z.string(),
  /** The cluster is the sandbox, whose pods are simulated. */
  simulated: z.boolean(),
  connection: Connection,
  /** Absent unless offshoot.yaml has `clusters`. `connection` is that of `default`. */
  clusters: z.array(ClusterState).optional(),
  /** Each control namespace that is `gone`, or else is new and has left leftovers. */
  losses: z.array(z.object({ cluster: z.string().optional(), namespace: z.string(), gone: z.boolean() })).optional(),
  projects: z.array(ProjectInfo),
  /** The server has an offshoot.yaml, and reloads it when it changes. */
  hasConfigFile: z.boolean().optional(),
  /** The last edit of offshoot.yaml is not in use. */
  editRefused: z.boolean().optional(),
});
export type Overview = z.infer<typeof Overview>;

export const LiveObject = z.object({
  yaml: z.string(),
  /** Of a Service or a workload: the TCP ports that it names. */
  ports: z.array(z.number().int()).optional(),
});
export type LiveObject = z.infer<typeof LiveObject>;
