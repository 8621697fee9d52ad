import { z } from "zod";

const LONGEST_VALUE = 32_768;

/** Sets one variable of a workload's containers over its manifest, or stops doing so. */
export const EnvChange = z.strictObject({
  workload: z.string().min(1).max(320).describe("Such as api or Deployment/api"),
  container: z.string().min(1).max(63).optional().describe("Without it: each of its containers but init containers"),
  name: z
    .string()
    .max(128)
    .regex(/^[A-Za-z_][\w.-]*$/, "it takes letters, digits, underscores, dots and hyphens, and no digit first"),
  value: z
    .string()
    .max(LONGEST_VALUE)
    .regex(/^[^\0]*$/, "it cannot hold a NUL character")
    .nullable()
    .describe("Plain text, in which nothing is filled in. Null goes back to the manifest"),
  secret: z.boolean().optional().describe("The value goes into a Secret, and is never shown"),
});
export type EnvChange = z.infer<typeof EnvChange>;

/** A variable that is set over the manifests. */
export const EnvOverride = z.object({
  /** Such as `Deployment/api`. */
  workload: z.string(),
  container: z.string().optional(),
  name: z.string(),
  value: z.string(),
  secret: z.boolean().optional(),
  /** Its workload or container has left the manifests. It counts again if that comes back. */
  unused: z.boolean().optional(),
});
export type EnvOverride = z.infer<typeof EnvOverride>;

const ContainerVariable = z.object({
  container: z.string(),
  name: z.string(),
  /** Secrets are hidden. Absent for one that has `from`. */
  value: z.string().optional(),
  /** Where the manifest takes it from, such as `Secret/db password`. */
  from: z.string().optional(),
  overridden: z.boolean().optional(),
});

/** The variables that the current revision names for each workload. */
export const EnvList = z.object({
  environment: z.string(),
  workloads: z.array(
    z.object({ workload: z.string(), containers: z.array(z.string()), variables: z.array(ContainerVariable) }),
  ),
  overrides: z.array(EnvOverride),
});
export type EnvList = z.infer<typeof EnvList>;
