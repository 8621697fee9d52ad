import { podTemplatePath, traitsOf } from "@/lib/kube/kinds";
import { RESTARTED_AT } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { setAt, valueAt, type Path } from "@/lib/kube/path";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";
import { timestamp } from "@/lib/model/service";
import type { EnvironmentRecord } from "@/lib/store/record";
import { requestIdOf } from "@/lib/operations/runner/replay";
import { type Planned, emptyPlan } from "@/lib/operations/runner/definition";
import { isApplied, withApplied } from "@/lib/operations/runner/amend";
import type { Operation } from "@/lib/model/operation";
import { startOperation } from "@/lib/operations/runner/runner";
import { recordActivity } from "./activity";
import type { Context } from "./context";
import { inventoryEntryOf, notAmongObjects, readInventoried } from "./inventory";
import { requireRecord } from "./records";
import { permitOnRecord } from "./permit";
import { checkRecord } from "./runner/guard";

/** Not the deploy's manager, whose next apply would take the stamp away and so restart the pods again. */
const RESTART_MANAGER = "offshoot-restart";

/** The kinds that replace their pods when the template changes. */
const rolling = new Set(["deployment", "statefulset", "daemonset", "conditions"]);

function refused(message: string, fix: string): OffshootError {
  return new OffshootError({ class: "conflict", code: "cannot-restart", message, fix });
}

/** The workload and the path of its pod template, if a change of that template replaces its pods. */
async function findRestartable(
  context: Context,
  record: EnvironmentRecord,
  ref: ObjectRef,
): Promise<[KubeObject, Path]> {
  const { name } = record;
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

  return [object, template];
}

/**
 * Replaces one workload's pods, as `kubectl rollout restart` does. It is not kept in the record's operations, where it
 * would supersede a deploy that is rolling out and take the place of that deploy's failure.
 */
export async function restart(caller: Context, name: string, ref: ObjectRef): Promise<void> {
  const requestId = await requestIdOf(caller, [name, "restart", ref]);
  const detail = objectLabel(ref);
  const known = await requireRecord(caller, name);
  let isRepeat = false;
  let failure: OffshootError | undefined;

  async function plan(locked: Context): Promise<Planned> {
    const record = await requireRecord(locked, name);
    isRepeat = isApplied(record, requestId);
    if (!isRepeat) checkRecord(locked, name, record);
    const [object, template] = await findRestartable(locked, record, ref);
    const patch = { metadata: { uid: object.metadata.uid } };
    setAt(patch, [...template, "metadata", "annotations", RESTARTED_AT], timestamp(locked.clock));
    return {
      plan: emptyPlan(record),
      details: { type: "restart", consents: [] },
      firstStep: { name: "apply", detail: `Restarting ${detail}` },
      intend: async () => record,
      async act({ cluster, store }) {
        if (isRepeat) return { problems: [] };
        await cluster
          .patch(refOf(object), "merge", patch, { manager: RESTART_MANAGER })
          .catch(async (error: unknown) => {
            // An admission webhook may quote the object.
            const { class: kind, code, message, fix } = toOffshootError(error);
            const redactor = await store.revisions.redactor(record);
            failure = new OffshootError({ class: kind, code, message: redactor.text(message), fix });
            throw failure;
          });
        await store.update(name, (current) => withApplied(current, requestId));
        return { problems: [] };
      },
    };
  }
  async function save(context: Context, { problems: [cause] }: Operation): Promise<void> {
    const outcome = cause ? "failed" : "done";
    if (!isRepeat) recordActivity(context, known, { action: "restart", outcome, detail: cause?.message ?? detail });
  }

  const context = { ...caller, permit: (locked: Context) => permitOnRecord(locked, "restart", name) };
  const started = await startOperation(context, { environment: name, recordless: { lease: name, save }, plan });
  const [cause] = (await started.until("applied")).problems;
  if (cause) throw failure ?? new OffshootError({ ...cause, class: "unavailable" });
}
