import { createHash } from "node:crypto";
import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt, type Path } from "@/lib/kube/path";
import { isTestHook } from "@/lib/manifests/hooks";
import type { Manifest } from "@/lib/manifests/manifest";
import { refuse } from "@/lib/model/error";
import { chooseWorkload } from "@/lib/model/workload-name";
import type { Context } from "@/lib/operations/context";
import { refuseUnlessClear } from "@/lib/operations/deploy/consent";
import type { Draft } from "@/lib/operations/deploy/draft";
import { draftDeploy } from "@/lib/operations/deploy/plan";
import { fromStored } from "@/lib/operations/deploy/stored-manifest";
import { requireRevision } from "@/lib/operations/records";
import { endOfJob } from "@/lib/stack/plan/jobs";
import type { Decision } from "@/lib/stack/plan/step";
import { withEnvOverrides } from "@/lib/stack/prepare/env";
import { carriesId, isPatch } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";

/** A Job's name is also the value of a label on its pods. */
const LONGEST_NAME = 63;
/** These would make the new Job a hook, or keep it from being deleted. */
const toolAnnotation = /^(helm\.sh|argocd\.argoproj\.io|offshoot\.dev)\//;

export interface RunDraft {
  draft: Draft;
  /** The Job or CronJob that was asked for. */
  workload: string;
  decision: Decision;
  /** It takes the place of the environment's own Job, which has failed, and stays. */
  inPlace: boolean;
}

function runName(name: string, operation: string): string {
  const suffix = `-run-${createHash("sha256").update(operation).digest("hex").slice(0, 6)}`;
  return name.slice(0, LONGEST_NAME - suffix.length).replace(/[.-]+$/, "") + suffix;
}

/** A Job of its own for one run, so that the deployed one stays as the next deploy expects it. */
function jobFrom({ file, pinned, lineOf }: Manifest, source: KubeObject, name: string): Manifest {
  const at: Path = source.kind === "CronJob" ? ["spec", "jobTemplate"] : [];
  const { labels, annotations = {} } = (mapAt(source, [...at, "metadata"]) ?? {}) as Partial<KubeObject["metadata"]>;
  const { selector, manualSelector, suspend, ttlSecondsAfterFinished, ...spec } = mapAt(source, [...at, "spec"]) ?? {};
  const kept = Object.fromEntries(Object.entries(annotations).filter(([key]) => !toolAnnotation.test(key)));
  const metadata = { name, namespace: source.metadata.namespace, ...(labels && { labels }), annotations: kept };
  const object = { apiVersion: "batch/v1", kind: "Job", metadata, spec };
  return { object, file, pinned, lineOf: (path) => lineOf([...at, ...path]) };
}

function isStillRunning(live: KubeObject): boolean {
  if (live.kind === "Job") return !endOfJob(live) && mapAt(live, ["spec"])?.suspend !== true;
  const isAlone = (textAt(live, ["spec", "concurrencyPolicy"]) ?? "Allow") !== "Allow";
  return isAlone && itemsAt(live, ["status", "active"]).length > 0;
}

/** Plans the run among the stored revision's objects, so that all that holds for a deploy's Jobs holds for it. */
export async function draftRun(
  context: Context,
  record: EnvironmentRecord,
  wanted: string,
  operation: string,
): Promise<RunDraft> {
  const { name, revision, rollout, jobRun } = record;
  const stored = await requireRevision(context, record);
  const runnable = [...stored.manifests, ...(stored.installOnly ?? [])]
    .filter(({ object }) => /^(Cron)?Job\.batch$/.test(groupKind(object)) && !isPatch(object) && !isTestHook(object))
    .map((manifest) => [keyOf(refOf(manifest.object)), { ...refOf(manifest.object), manifest }] as const);
  const { manifest, ...ref } = chooseWorkload(name, [...new Map(runnable).values()], wanted, "Job or CronJob");
  const workload = labelOf(manifest.object);

  const found = await context.cluster.get(ref);
  const live = found && carriesId(record, found) ? found : undefined;
  const begun = jobRun?.operation === operation ? jobRun : undefined;
  if (live && !begun && isStillRunning(live))
    refuse("conflict", "still-running", `${workload} is still running.`, "Run it again once it has ended.");
  const tracked = ref.kind === "Job" ? rollout.tracked.find((one) => keyOf(one) === keyOf(ref)) : undefined;
  const hasFailed = tracked !== undefined && (live ? endOfJob(live) : tracked.finished) === "failed";
  const inPlace = begun ? begun.job === ref.name : hasFailed;

  const source = withEnvOverrides(manifest.object, name, stored.env);
  const runs = inPlace ? [] : [jobFrom(fromStored(manifest), source, runName(ref.name, operation))];
  const job = runs[0]?.object ?? manifest.object;
  const draft = await draftDeploy(context, { name, revision }, { note: () => undefined }, { purpose: "run", runs });
  // What is deployed stays as it is, so its blockers do not count.
  const blockers = draft.plan.blockers.filter(({ object }) => !object || object === labelOf(job));
  refuseUnlessClear({ ...draft.plan, changes: [], warnings: [], blockers }, undefined);
  const decision = draft.decisions.find((one) => keyOf(one.ref) === keyOf(refOf(job)));
  if (decision?.entry && decision.action !== "adopt") return { draft, workload, decision, inPlace };
  const fix = `\`offshoot plan ${name}\` shows what stands in its way.`;
  return refuse("conflict", "cannot-run", `${labelOf(job)} cannot be made for ${name}.`, fix);
}
