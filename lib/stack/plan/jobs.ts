import { unless } from "@/lib/kube/errors";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { numberAt, textAt } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import type { JobEnd } from "@/lib/rollout/tracked";
import { checksum } from "@/lib/stack/checksum";
import type { InventoryEntry } from "@/lib/stack/inventory";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { configStamp } from "@/lib/stack/prepare/stamps";
import type { Decision, Existing, Planning } from "./step";
import { decideUpdate } from "./update";

const failureReasons = /BackoffLimitExceeded|DeadlineExceeded|PodFailurePolicy|FailedIndexes/;

export function runChecksum(key: string, job: KubeObject): string {
  return checksum(key, job.spec).slice(0, 16);
}

export function endOfJob(live: KubeObject): JobEnd | undefined {
  const holds = (type: string): boolean => textAt(live, ["status", "conditions", { type }, "status"]) === "True";
  if (holds("Failed") || holds("FailureTarget")) return "failed";
  return holds("Complete") ? "succeeded" : undefined;
}

/** After `--no-wait`, nobody may have seen a Job end before the cluster removed it. Its events last for an hour. */
async function endByEvents(planning: Planning, entry: InventoryEntry): Promise<JobEnd | undefined> {
  const options = { namespace: entry.namespace, fieldSelector: `involvedObject.uid=${entry.uid}` };
  const events = await planning.cluster.list({ apiVersion: "v1", kind: "Event" }, options).catch(unless(403));
  const reasons = (events ?? []).map((event) => textAt(event, ["reason"]) ?? "");
  if (reasons.includes("Completed")) return "succeeded";
  return reasons.some((reason) => failureReasons.test(reason)) ? "failed" : undefined;
}

/** The decision on a Job that is gone, if it has done this very work and must not run again. */
export async function decideDoneJob(planning: Planning, { manifest, object }: Desired): Promise<Decision | undefined> {
  const { stack, options } = planning;
  const ref = refOf(object);
  const entry = stack.inventory.get(keyOf(ref));
  if (!entry?.uid || entry.run?.checksum !== runChecksum(options.key, object)) return undefined;
  if (planning.newNamespaces.has(ref.namespace ?? "")) return undefined;

  const end = entry.run.cloned
    ? "succeeded"
    : (options.finishedJobs.get(entry.uid) ?? (await endByEvents(planning, entry)));
  const lifetime = numberAt(object, ["spec", "ttlSecondsAfterFinished"]) ?? Infinity;
  const mayHaveExpired = options.now + 1000 >= Date.parse(entry.run.startedAt) + lifetime * 1000;
  if (end === "failed" || (!end && !mayHaveExpired)) return undefined;
  if (!end) {
    planning.warnings.push(
      problemAt(manifest, ["spec", "ttlSecondsAfterFinished"], {
        code: "job-end-unknown",
        message: `${labelOf(object)} was removed before anybody saw how it ended. It is taken to have succeeded.`,
        fix: "To run it again, change it. To have its end recorded, deploy without --no-wait.",
      }),
    );
  }
  const notes = ["Has completed, and does not run again"];
  return {
    action: "unchanged",
    ref,
    manifest,
    body: object,
    notes,
    entry: { ...entry, kept: undefined },
    finished: "succeeded",
  };
}

/** Whether a Job that another tool started was given the same work, as far as the stamps would have told. */
function hasSameWork({ live, options }: Planning, { body, entry }: Existing): boolean {
  if (entry?.run) return entry.run.checksum === runChecksum(options.key, body);
  const stamp = (name: string): string | undefined =>
    textAt(body, ["spec", "template", "metadata", "annotations", name]);
  const config = stamp(annotationKeys.configStamp);
  return !stamp(annotationKeys.commitStamp) && (!config || config === configStamp(body, live, options.key));
}

/** A Job's pod template is immutable, so an adopted one lacks our labels there. They alone must not make it run again. */
export async function decideJob(planning: Planning, existing: Existing): Promise<Decision> {
  const { body, live, manifest, entry } = existing;
  const isMarked = textAt(live, ["spec", "template", "metadata", "labels", labelKeys.environment]) !== undefined;
  if (entry?.adopted && !isMarked && endOfJob(live) !== "failed" && hasSameWork(planning, existing)) {
    const inPlace = { ...body, spec: manifest.object.spec };
    const tried = await decideUpdate({ ...planning, warnings: [], blockers: [] }, { ...existing, body: inPlace });
    if (tried.action !== "replace" && tried.differences) return { ...tried, body, inPlace, finished: endOfJob(live) };
  }
  return decideUpdate(planning, existing);
}
