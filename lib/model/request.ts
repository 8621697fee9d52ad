import { z } from "zod";
import { Duration } from "./duration";
import { EnvChange } from "./env";
import { Status } from "./environment";
import { JobRun, type RunRequest } from "./job-run";
import { Operation } from "./operation";
import { ObjectRef, Plan } from "./plan";
import { ConditionalRequest } from "./preconditions";
import { Problem } from "./problem";
import type { SleepCause } from "./sleep";
import { TestResult } from "./tests";

const Texts = z.record(z.string(), z.string());

/** All that a Kustomization refers to, by paths that start above all of it. */
export const PackedKustomization = z.object({
  folder: z.string(),
  /** The files' contents, in base64. */
  files: Texts,
  /** The paths that messages show for those files. */
  names: Texts,
  /** A hash of the files as they were written. */
  digest: z.string(),
});
export type PackedKustomization = z.infer<typeof PackedKustomization>;

export const ManifestFile = z.object({
  path: z.string(),
  text: z.string(),
  /** Why a file that looks like a manifest was not read. It has no text then, and the plan warns of it. */
  skipped: z.enum(["extension", "hidden", "link"]).optional(),
  /** The text is this program's output for the file at `path`. Helm's has its variables filled in already. */
  renderedBy: z.enum(["kustomize", "helm"]).optional(),
  /** `path` is a Helm chart that is yet to be rendered, and these are its files, in base64. It has no text then. */
  chart: Texts.optional(),
  /** `path` is a Kustomization with charts that is yet to be built. It has no text then. */
  kustomization: PackedKustomization.optional(),
});
export type ManifestFile = z.infer<typeof ManifestFile>;

const Assignments = z.array(
  z
    .string()
    .max(100_000)
    .regex(/^[^\0]*$/),
);

/** A chart's values for one deploy, as Helm's `--values`, `--set` and `--set-string` take them. */
export const HelmValues = z.strictObject({
  files: z.array(ManifestFile.pick({ path: true, text: true })).optional(),
  set: Assignments.optional(),
  setString: Assignments.optional(),
});
export type HelmValues = z.infer<typeof HelmValues>;

const UnlessHeld = z.boolean().optional().describe("For what runs unattended: a hold refuses it with 409 `held`");

export const DeployOptions = z.strictObject({
  replace: z.boolean().optional(),
  adopt: z.boolean().optional(),
  /** Consent for single objects, such as `Service/db`. Unlike `adopt`, it never changes the plan. */
  consents: z.array(z.string()).optional(),
  /** The commit of a fork's request that the caller approves. It never changes the plan. */
  approve: z.string().optional(),
  adoptSelector: z.string().optional(),
  resetDrift: z.boolean().optional(),
  prune: z.boolean().optional(),
  allowKinds: z.array(z.string()).optional(),
  allowNamespaces: z.array(z.string()).optional(),
  allowAddresses: z.array(z.string()).optional(),
  images: Texts.optional(),
  helm: HelmValues.optional(),
  /** Restarts what runs a moving tag although the commit is the same. A redeploy is a deploy with this set. */
  redeploy: z.boolean().optional(),
  /** Starts over with empty volumes. With a `name` alone, the current revision is deployed. */
  reset: z.boolean().optional(),
  timeout: Duration.optional(),
  failFast: z.boolean().optional(),
  waitForImage: Duration.optional(),
  unlessHeld: UnlessHeld,
  ignoreHold: z.boolean().optional().describe("For a clone: stops its source for the copy although that is held"),
});
export type DeployOptions = z.infer<typeof DeployOptions>;

/**
 * What to plan or deploy. The manifests are `files` if given, else the stored `revision` (a rollback), else the
 * project's branch. A `name` alone takes the environment's own branch, or its last revision if that was uploaded.
 */
export const DeployRequest = ConditionalRequest.extend({
  name: z.string().optional(),
  project: z.string().optional(),
  branch: z.string().optional(),
  commit: z.string().optional().describe("With components: of whichever repository has it. The others do not move"),
  components: z
    .record(z.string(), z.string().max(255).nullable())
    .optional()
    .describe("By component: a branch, tag or commit that it is set to from now on. Null or empty clears that"),
  commits: Texts.optional().describe("By component, or `source`: its commit for this deploy. The others do not move"),
  cloneFrom: z
    .string()
    .min(1)
    .nullable()
    .optional()
    .describe("For a launch: the environment to clone. Null: none, whatever the project says"),
  cluster: z
    .string()
    .optional()
    .describe("For a launch: one of the project's clusters. Otherwise the one that it is in"),
  namespace: z.string().optional(),
  files: z.array(ManifestFile).optional(),
  revision: z.number().int().positive().optional(),
  rollback: z.boolean().optional().describe("Without `revision`: the one before the current one, when its turn comes"),
  parameters: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  secrets: Texts.optional().describe("Parameters whose values are never shown, wherever they are filled in"),
  env: z
    .array(EnvChange)
    .max(100)
    .optional()
    .describe("Variables to set over the manifests from now on. With a `name` alone, the current revision is deployed"),
  labels: Texts.optional(),
  url: z.string().optional(),
  ttl: Duration.optional(),
  options: DeployOptions.optional(),
  digest: z.string().optional(),
});
/** `paths` are on the caller's own disk, so they never cross HTTP. */
export type DeployRequest = z.infer<typeof DeployRequest> & { paths?: string[] };

export const RedeployRequest = DeployRequest.pick({ options: true, digest: true, preconditions: true });
export type RedeployRequest = z.infer<typeof RedeployRequest>;

export const CloneRequest = DeployRequest.pick({
  cluster: true,
  labels: true,
  url: true,
  ttl: true,
  options: true,
  digest: true,
}).extend({
  name: z.string().describe("The new environment"),
  branch: z.string().optional().describe("Is deployed over the copy, as an upgrade"),
});

export const TeardownRequest = ConditionalRequest.extend({
  digest: z.string().optional(),
  reason: z.string().max(200).optional(),
  timeout: Duration.optional(),
  unlessHeld: UnlessHeld,
});
export type TeardownRequest = z.infer<typeof TeardownRequest>;

export const SleepRequest = ConditionalRequest.extend({ reason: z.string().max(200).optional() });
export type SleepRequest = z.infer<typeof SleepRequest>;

export const RestartRequest = ObjectRef.extend(ConditionalRequest.shape);
export type RestartRequest = z.infer<typeof RestartRequest>;

/** `cause` and `scheduled` are for what Offshoot does by itself, so they never cross HTTP. */
export type Command =
  | { type: "deploy"; request: DeployRequest }
  | { type: "redeploy"; name: string; request?: RedeployRequest }
  | { type: "teardown"; name: string; request?: TeardownRequest }
  | { type: "sleep"; name: string; request?: SleepRequest; cause?: SleepCause }
  | { type: "wake"; name: string; request?: SleepRequest; scheduled?: boolean }
  | { type: "run"; name: string; request: RunRequest }
  | { type: "test"; name: string; request?: ConditionalRequest };

/** `applied`: everything is written and pruned. `ready`: the rollout has ended, or all of a teardown is gone. */
export const Wait = z.enum(["applied", "ready"]);
export type Wait = z.infer<typeof Wait>;

/** The plan that was carried out, and how it ended. It did not succeed if `operation.outcome` is `failed`. */
export const Result = Plan.extend({
  status: Status,
  revision: z.number().int(),
  url: z.string().nullable(),
  problems: z.array(Problem),
  operation: Operation,
  /** Of a test, and of a deploy whose project has `tests: true`. A test that fails makes the outcome `failed`. */
  tests: z.array(TestResult).optional(),
  jobRun: JobRun.optional(),
});
export type Result = z.infer<typeof Result>;
