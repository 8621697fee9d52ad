import { z } from "zod";
import { ComponentState } from "./component";
import { CheckStatus } from "./checks";
import { EnvOverride } from "./env";
import { MergeRequest, Pending } from "./forge";
import { Hold, Pin } from "./hold";
import { JobRun } from "./job-run";
import { Operation } from "./operation";
import { ObjectRef } from "./plan";
import { Problem } from "./problem";
import { Money, Resources } from "./resources";
import { Asleep } from "./sleep";
import { TestResult, TestsState } from "./tests";

export const Status = z.enum(["deploying", "waiting", "ready", "failed", "sleeping", "deleting", "deleted"]);
export type Status = z.infer<typeof Status>;

/** One row of the list. Times are ISO 8601. */
export const Environment = z.object({
  name: z.string(),
  /** Tells it from earlier and later environments of the same name. One without a record has none. */
  id: z.string().optional(),
  /** Absent unless offshoot.yaml has `clusters`. */
  cluster: z.string().optional(),
  /** Its cluster cannot be reached, and this is how it was last seen. */
  lastKnown: z.boolean().optional(),
  /** Another cluster has one of this name too, so an action on it must say which. */
  ambiguous: z.boolean().optional(),
  namespace: z.string(),
  project: z.string().nullable(),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  commitMessage: z.string().nullable(),
  /** The branch's newest commit, when it is known. */
  latestCommit: z.string().nullable(),
  /** Absent unless the project has components. */
  components: z.array(ComponentState).optional(),
  /** With `components`, the same for the repository of `commit`. */
  source: ComponentState.optional(),
  managed: z.boolean(),
  /** It runs a project's branch under a name that somebody chose, perhaps beside another of that branch. */
  ownName: z.boolean().optional(),
  /** Given for an environment that has no record. */
  requested: Resources.optional(),
  /** What a month of its requests as they are now would cost. */
  monthlyCost: Money.optional(),
  /** It is unmanaged, and its `discover` rule could as well find something that many environments share. */
  broad: z.boolean().optional(),
  status: Status,
  /** The first problem's message. */
  cause: z.string().nullable(),
  labels: z.record(z.string(), z.string()),
  owner: z.string(),
  /** The id of whoever launched it. */
  ownerId: z.string().optional(),
  /** `owner` is the author of its request, who owns it together with whoever launched it. */
  ownedByAuthor: z.boolean().optional(),
  url: z.string().nullable(),
  /** Who can open its address, where there is a gate. `open` should be `team`, but has a way in that does not ask. */
  access: z.enum(["team", "public", "open"]).optional(),
  revision: z.number().int(),
  createdAt: z.string(),
  deployedAt: z.string(),
  /** The last request that the gate admitted. It is up to a minute behind. */
  openedAt: z.string().optional(),
  expiresAt: z.string().nullable(),
  /** It has expired, and sleeps until then because it has volumes. */
  removesAt: z.string().optional(),
  /** The last hold. It may have ended, so check `until`. */
  hold: Hold.optional(),
  pin: Pin.optional(),
  /** Since when it sleeps, and why. */
  sleep: Asleep.optional(),
  request: MergeRequest.optional(),
  /** A newer commit that has not been deployed by itself, and why. */
  pending: Pending.optional(),
  /** Only if its revision has test hooks. They do not change its status. */
  tests: TestsState.optional(),
});
export type Environment = z.infer<typeof Environment>;

/** The readiness of one object that a rollout waits for. */
export const Workload = ObjectRef.extend({
  state: z.enum(["ready", "progressing", "waiting", "failed"]),
  ready: z.number().int(),
  desired: z.number().int(),
  /** A few words, such as "cannot start". */
  note: z.string().optional(),
  images: z.array(z.string()),
});
export type Workload = z.infer<typeof Workload>;

export const TimelineEntry = z.object({
  id: z.string(),
  time: z.string(),
  type: z.enum(["normal", "warning"]),
  object: z.string(),
  reason: z.string(),
  message: z.string(),
  count: z.number().int(),
});
export type TimelineEntry = z.infer<typeof TimelineEntry>;

export const PodSummary = z.object({
  name: z.string(),
  namespace: z.string(),
  /** The workload that made it, such as `Deployment/web`. */
  workload: z.string().nullable(),
  /** As kubectl would say it: Running, CrashLoopBackOff, Completed. */
  state: z.string(),
  ready: z.boolean(),
  restarts: z.number().int(),
  containers: z.array(z.string()),
  /** Those of them that run now, the main ones first. */
  running: z.array(z.string()).optional(),
  createdAt: z.string(),
});
export type PodSummary = z.infer<typeof PodSummary>;

/** What is known of an environment without asking the cluster. Streams carry this. */
export const EnvironmentState = Environment.extend({
  problems: z.array(Problem),
  warnings: z.array(Problem),
  workloads: z.array(Workload),
  /** Only of a project that has `checks`, and not while it sleeps. */
  checks: z.array(CheckStatus).optional(),
  /** The last run of its tests since it was deployed. */
  testRun: z.object({ results: z.array(TestResult), problems: z.array(Problem) }).optional(),
  jobRun: JobRun.optional(),
  pods: z.array(PodSummary),
  /** Oldest first. */
  timeline: z.array(TimelineEntry),
  /** Newest first. */
  operations: z.array(Operation),
});
export type EnvironmentState = z.infer<typeof EnvironmentState>;

export const InventoryObject = ObjectRef.extend({
  /** `kept` has left the manifests and stays until a later prune or teardown. */
  relation: z.enum(["owned", "adopted", "patched", "kept"]),
  /** The cluster has been asked to delete it, and has yet to finish. */
  deleting: z.boolean().optional(),
});
export type InventoryObject = z.infer<typeof InventoryObject>;

export const EnvironmentDetail = EnvironmentState.extend({
  objects: z.array(InventoryObject),
  /** Secret parameters are hidden. */
  parameters: z.record(z.string(), z.string()),
  /** The names of the secret parameters that have a value. After a teardown, of those that a launch needs again. */
  secrets: z.array(z.string()).optional(),
  /** The variables that are set over the manifests, if any are. Secret values are hidden. */
  env: z.array(EnvOverride).optional(),
  /** The lifetime that each deploy starts again. */
  ttl: z.string().nullable().optional(),
  /** Of one that was torn down: its branch is gone too, so it cannot be launched again. Only a server says. */
  branchDeleted: z.boolean().optional(),
  links: z.record(z.string(), z.string()),
  /** Markdown. */
  notes: z.string().nullable(),
  ownsNamespace: z.boolean(),
  /** The manifests were given with `-f`, so a redeploy takes the last revision. */
  uploaded: z.boolean(),
});
export type EnvironmentDetail = z.infer<typeof EnvironmentDetail>;

export const ListQuery = z.object({
  selector: z.string().optional(),
  q: z.string().optional(),
  status: Status.optional(),
  project: z.string().optional(),
  cluster: z.string().optional(),
  owner: z.string().optional(),
  /** `created` and `deployed` put the newest first, `expires` the soonest. The default is `created`. */
  sort: z.enum(["created", "deployed", "name", "expires", "status"]).optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional(),
  cursor: z.string().optional(),
});
export type ListQuery = z.infer<typeof ListQuery>;

export const EnvironmentList = z.object({
  items: z.array(Environment),
  total: z.number().int(),
  next: z.string().nullable(),
  /** The label keys in use across all that match. */
  labelKeys: z.array(z.string()),
  /** The clusters that cannot be reached, if there are any. */
  warnings: z.array(Problem).optional(),
});
export type EnvironmentList = z.infer<typeof EnvironmentList>;
