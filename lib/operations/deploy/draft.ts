import type { ReleaseOutput } from "@/lib/manifests/helm/release";
import type { Manifest } from "@/lib/manifests/manifest";
import type { CommitRange } from "@/lib/model/commits";
import type { Plan } from "@/lib/model/plan";
import type { Findings } from "@/lib/model/problem";
import type { Target } from "@/lib/operations/target";
import type { RolloutChecks } from "@/lib/rollout/checks";
import type { CopyPlan } from "@/lib/stack/copies/plan";
import type { StackPlan } from "@/lib/stack/plan/plan-stack";
import type { Desired } from "@/lib/stack/prepare/prepare";
import type { Redactor } from "@/lib/stack/redactor";
import type { Routes } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import type { EnvironmentRegistries } from "./registries";

type Inputs =
  | "commit"
  | "commitMessage"
  | "source"
  | "components"
  | "imageComponents"
  | "parameters"
  | "secretParameters"
  | "parametersInSecrets"
  | "variables"
  | "url"
  | "images"
  | "helm"
  | "files"
  | "env"
  | "rollbackOf";

/** A deploy's manifests, and all that went into them. */
export interface Rendered extends Findings, ReleaseOutput, Pick<Revision, Inputs> {
  manifests: Manifest[];
  uploaded: boolean;
  /** A parameter was refused, so the manifests show only what they need from `allow`. */
  unfilled?: boolean;
  /** The stored revision that they were taken from, whose images are final already. */
  stored?: Revision;
  /** `stored` is another environment's, whose files were rendered again for this one. */
  cloned?: boolean;
  /** Their commits, if listing those began during the render. */
  listing?: Promise<Draft["commits"]>;
}

/** A plan, with the unredacted steps behind it and all that storing and applying it takes. */
export interface Draft
  extends Pick<Revision, "allow" | "namespaceMetadata" | "gate">, Pick<StackPlan, "decisions" | "removals"> {
  plan: Plan;
  target: Target;
  rendered: Rendered;
  /** Without the environment's own namespace. */
  desired: Desired[];
  /** Prepared like the rest, and only stored. */
  installOnly: Manifest[];
  copies: CopyPlan;
  commits: { plan?: CommitRange[]; revision?: CommitRange[] };
  images: Pick<Revision, "digests" | "awaited">;
  registries: EnvironmentRegistries;
  hooksDue?: "install" | "upgrade";
  checks?: RolloutChecks;
  redeploys: number;
  redactor: Redactor;
  key: string;
  /** The environment's hosts once it has been carried out. */
  routes: Routes;
}

/** A draft before what is derived from its steps. */
export type Drafted = Omit<Draft, "plan" | "routes">;

/** A draft before its dry runs, with the commits that are still being listed. */
export type Prepared = Omit<Drafted, "decisions" | "removals" | "copies" | "commits"> & {
  commits: Promise<Draft["commits"]> | undefined;
};
