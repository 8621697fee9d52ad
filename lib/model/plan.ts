import { z } from "zod";
import { CommitRange } from "./commits";
import { Component, ComponentCommits } from "./component";
import { objectLabel } from "./names";
import { Problem } from "./problem";
import { enumerate } from "./text";

export const Action = z.enum(["create", "update", "unchanged", "replace", "adopt", "patch", "delete", "keep"]);
export type Action = z.infer<typeof Action>;

/** What stands in for a value that must not be shown. */
export const HIDDEN = "(hidden)";

export const FieldChange = z.object({
  path: z.string(),
  /** Null when the field is added. */
  before: z.unknown(),
  /** Null when the field is removed. */
  after: z.unknown(),
  /** The value changes, but some or all of it is hidden, so both sides may read the same. */
  hidden: z.boolean().optional(),
});
export type FieldChange = z.infer<typeof FieldChange>;

export const ObjectRef = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  /** Absent for a cluster-scoped object. */
  namespace: z.string().optional(),
  name: z.string(),
});
export type ObjectRef = z.infer<typeof ObjectRef>;

export const Change = ObjectRef.extend({
  action: Action,
  fields: z.array(FieldChange),
  /** Plain phrases that follow the object's name, such as "Restarts 2 pods". */
  consequences: z.array(z.string()),
  /** The consent that this change needs, whether or not it has been given. */
  consent: z.enum(["--replace", "--adopt"]).nullable(),
  consented: z.boolean().optional(),
  /** Who manages an object that is not ours, such as `Helm release "shop"`. */
  managedBy: z.string().optional(),
  /** The whole of an object that is created, with secrets hidden. */
  yaml: z.string().optional(),
  /** Stored data goes with it. */
  losesData: z.boolean().optional(),
  /** The size of a claim whose data goes, in bytes. */
  storage: z.number().optional(),
  /** Offshoot did not make it, and it goes with its namespace or its owner. */
  foreign: z.boolean().optional(),
  file: z.string().optional(),
  line: z.number().int().optional(),
});
export type Change = z.infer<typeof Change>;

export const Plan = z.object({
  environment: z.string(),
  namespace: z.string(),
  /** Absent unless offshoot.yaml has `clusters`. */
  cluster: z.string().optional(),
  project: z.string().nullable(),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  /** The commit that runs now. */
  previousCommit: z.string().nullable(),
  /** The commits since those that run now. They are no part of the digest. */
  commits: z.array(CommitRange).optional(),
  ...ComponentCommits.shape,
  /** The `source` and the `components` that run now. */
  previousComponents: z.array(Component).optional(),
  /** The environment does not exist yet. */
  launch: z.boolean(),
  /** The launch takes back the objects of a leftover. */
  recovers: z.boolean().optional(),
  /** The environment whose revision and data it starts with. */
  cloneOf: z.string().optional(),
  /** `commit` comes from a fork, and is deployed only with the option `approve`. */
  needsApproval: z.boolean().optional(),
  /** The commit to approve in the place of `commit`, if the fork is of a component's repository. */
  forkCommit: z.string().optional(),
  digest: z.string(),
  /** The consequences of the whole plan, in sentences, the gravest first. */
  summary: z.array(z.string()),
  changes: z.array(Change),
  warnings: z.array(Problem),
  blockers: z.array(Problem),
  /** For offshoot.yaml: the project's whole `allow`, with every entry that the blockers ask for. */
  allowYaml: z.string().optional(),
  /** What planning itself had to create, as on a cluster that Offshoot has not used before. */
  created: z.array(ObjectRef).optional(),
});
export type Plan = z.infer<typeof Plan>;

export function awaitsConsent(change: Change): boolean {
  return change.consent !== null && !change.consented;
}

export function changesCluster(change: Pick<Change, "action">): boolean {
  return change.action !== "unchanged" && change.action !== "keep";
}

/** In bytes. */
export function storageOf(changes: readonly Change[]): number {
  return changes.reduce((sum, { storage = 0 }) => sum + storage, 0);
}

/** The code of the warning that a teardown deletes an object that somebody else marked to be kept. */
export const KEPT_OBJECT = "kept-object";

export function keptObjectsOf({ warnings }: Pick<Plan, "warnings">): Problem[] {
  return warnings.filter(({ code }) => code === KEPT_OBJECT);
}

/** Why a teardown needs a person's consent, if it does. */
export function describeKept(plan: Pick<Plan, "warnings">): string | undefined {
  const labels = keptObjectsOf(plan).flatMap(({ object }) => object ?? []);
  if (labels.length === 0) return undefined;
  return `Its teardown would delete ${enumerate(labels, 3)}, which somebody marked to be kept, so it needs a person's consent.`;
}

export const ALLOW_ADVICE =
  "If these manifests may do all of that, put this into offshoot.yaml, in place of the project's `allow`:";

export function describeCreated({ created = [] }: Pick<Plan, "created">): string | undefined {
  const labels = created.map((ref) => objectLabel(ref) + (ref.namespace ? ` in ${ref.namespace}` : ""));
  return labels.length > 0 ? `Planning created ${enumerate(labels)}, for the key of its digests.` : undefined;
}
