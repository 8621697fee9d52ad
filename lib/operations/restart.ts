import { podTemplatePath, traitsOf } from "@/lib/kube/kinds";
import { RESTARTED_AT } from "@/lib/kube/labels";
import { refOf } from "@/lib/kube/object";
import { setAt, valueAt } from "@/lib/kube/path";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import { objectLabel, type ObjectRef } from "@/lib/model/plan";
import { timestamp } from "@/lib/model/service";
import { recordActivity } from "./activity";
import type { Context } from "./context";
import { inventoryEntryOf, notAmongObjects, readInventoried } from "./inventory";
import { requireRecord } from "./records";

/** Not the deploy's manager, whose next apply would take the stamp away and so restart the pods again. */
const RESTART_MANAGER = "offshoot-restart";

/** The kinds that replace their pods when the template changes. */
const rolling = new Set(["deployment", "statefulset", "daemonset", "conditions"]);

function refused(message: string, fix: string): OffshootError {
  return new OffshootError({ class: "conflict", code: "cannot-restart", message, fix });
}

/** Replaces one workload's pods, as `kubectl rollout restart` does. */
export async function restart(context: Context, name: string, ref: ObjectRef): Promise<void> {
  const record = await requireRecord(context, name);
  const label = objectLabel(ref);
  if (record.intent !== "running") {
    throw refused(
      `${label} cannot be restarted, because ${name} is ${record.intent}.`,
      record.intent === "sleeping" ? "Wake it, which starts new pods." : "Launch it again.",
    );
  }
  const entry = inventoryEntryOf(record, ref);
  if (!entry) throw notAmongObjects(name, ref);
  if (entry.patch) {
    throw refused(`${label} is only patched by ${name}, and belongs to someone else.`, "Ask its owner to restart it.");
  }
  const object = await readInventoried(context, record, entry);
  const template = podTemplatePath(object);
  if (!template || !rolling.has(traitsOf(object).readiness ?? "")) {
    throw refused(`${label} is of a kind that cannot be restarted.`, "Choose a Deployment, StatefulSet or DaemonSet.");
  }
  if (valueAt(object, ["spec", "paused"]) === true) {
    throw refused(`${label} is paused, so it would not replace its pods.`, "Take `spec.paused` away first.");
  }
  if (valueAt(object, ["spec", "updateStrategy", "type"]) === "OnDelete") {
    throw refused(`${label} has the OnDelete strategy, so it would not replace its pods.`, "Delete them with kubectl.");
  }

  const patch = { metadata: { uid: object.metadata.uid } };
  setAt(patch, [...template, "metadata", "annotations", RESTARTED_AT], timestamp(context.clock));
  try {
    await context.cluster.patch(refOf(object), "merge", patch, { manager: RESTART_MANAGER });
  } catch (error) {
    // An admission webhook may quote the object.
    const failure = toOffshootError(error);
    const message = (await context.store.redactor(record)).text(failure.message);
    throw new OffshootError({ class: failure.class, code: failure.code, message, fix: failure.fix });
  }
  recordActivity(context, record, { action: "restart", detail: label });
}
