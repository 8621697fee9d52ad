import { describeMark } from "@/lib/kube/keep";
import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { requestedBy } from "@/lib/kube/requests";
import { formatResource } from "@/lib/model/amounts";
import { objectLabel } from "@/lib/model/names";
import { KEPT_OBJECT, storageOf, type Change, type Plan, describeKept, keptObjectsOf } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import type { CollateralObject, Collateral, Unkept } from "@/lib/stack/plan/collateral";
import { CLAIM } from "@/lib/stack/plan/claims";
import { managerOf } from "@/lib/stack/plan/managed-by";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { isSameJson } from "@/lib/store/document";
import type { EnvironmentRecord } from "@/lib/store/record";

type Review = Pick<Plan, "summary" | "changes" | "warnings">;

function changeOf({ live, goesWith, own }: CollateralObject): Change {
  const losesData = groupKind(live) === CLAIM.kind;
  return {
    action: "delete",
    ...refOf(live),
    fields: [],
    consequences: [
      own ? `Goes with ${goesWith}` : `Goes with ${goesWith}, though Offshoot did not make it`,
      ...(losesData ? ["Deletes its stored data"] : []),
    ],
    consent: null,
    ...(!own && { foreign: true, managedBy: managerOf(live).name }),
    ...(losesData && { losesData, storage: requestedBy(live).storage }),
  };
}

/** The command that takes a keep mark off an object. */
export function unmarkCommand({ live, mark }: Pick<Unkept, "live" | "mark">): string {
  const verb = mark.on === "label" ? "label" : "annotate";
  const { namespace, name } = live.metadata;
  return `kubectl ${namespace ? `-n ${namespace} ` : ""}${verb} ${groupKind(live).toLowerCase()}/${name} ${mark.key}-`;
}

function keptWarning(environment: string, unkept: Unkept): Problem {
  const { live, mark } = unkept;
  return problem({
    code: KEPT_OBJECT,
    object: labelOf(live),
    message: `Somebody marked ${labelOf(live)} to be kept, with ${describeMark(mark)}, and tearing ${environment} down deletes it.`,
    fix: `Save what it holds. Then consent by tearing down this one environment yourself, with \`offshoot teardown ${environment}\` or in its menu. Or take the mark off: \`${unmarkCommand(unkept)}\``,
  });
}

/** Adds to the review of a teardown's own steps all else that goes, and the storage that is lost. */
export function withCollateral(environment: string, review: Review, found: Collateral): Review {
  const unseen = [...new Set(found.unseen)].sort();
  const gap = `Objects of ${enumerate(unseen, 3)} could not be listed, and go unseen`;
  const changes = [...found.collateral.map(changeOf), ...review.changes].map((change) =>
    unseen.length > 0 && change.action === "delete" && change.kind === "Namespace"
      ? { ...change, consequences: [...change.consequences, gap] }
      : change,
  );
  const foreign = changes.filter((change) => change.foreign).map(objectLabel);
  const own = found.unkept.filter((each) => !each.foreign).map(({ live }) => labelOf(live));
  const storage = storageOf(changes);
  const summary = [
    foreign.length > 0 && `Also deletes ${enumerate(foreign)}, which Offshoot did not make.`,
    own.length > 0 &&
      `Deletes ${enumerate(own)}, since a keep mark cannot save what is in a namespace or has an owner that goes.`,
    storage > 0 && `The volumes that go have ${formatResource("storage", storage)} of storage in all.`,
  ].filter((sentence) => sentence !== false);
  const blind = problem({
    code: "kinds-not-listed",
    message: "This account may not list the claims in the namespace, so those that others made go unseen.",
    fix: "Give it that right, or look with another.",
  });
  return {
    summary: [...review.summary, ...summary],
    changes,
    warnings: [
      ...found.unkept.filter((each) => each.foreign).map((each) => keptWarning(environment, each)),
      ...(unseen.includes(CLAIM.kind) ? [blind] : []),
      ...review.warnings,
    ],
  };
}

/** What a digest must cover. Workloads that an operator makes, and a pod's scratch claims, come and go by themselves. */
export function identitiesOf({ collateral, unkept }: Collateral): string[] {
  const lasts = ({ kind, metadata: { ownerReferences = [] } }: KubeObject): boolean =>
    kind === CLAIM.kind ? !ownerReferences.some((owner) => owner.kind === "Pod") : ownerReferences.length === 0;
  const identity = (live: KubeObject): string => `${keyOf(refOf(live))} ${live.metadata.uid}`;
  return [
    ...collateral.filter(({ live }) => lasts(live)).map(({ live }) => identity(live)),
    ...unkept.map(({ live }) => `kept ${identity(live)}`),
  ].sort();
}

/** Why a teardown that nobody has agreed to for this very environment must not go ahead, if so. */
export function keptObjection(plan: Plan): Problem | undefined {
  const [first] = keptObjectsOf(plan);
  const message = `${plan.environment} was left alone. ${describeKept(plan)}`;
  return first && problem({ code: KEPT_OBJECT, object: first.object, message, fix: first.fix });
}

/** Stops an unattended or bulk teardown that would take a kept object. The record and the activity say so, once. */
export async function refuseToTakeKept(
  locked: Context,
  record: EnvironmentRecord,
  plan: Plan,
  reason: string | undefined,
): Promise<void> {
  const objection = locked.guard && keptObjection(plan);
  if (!objection) return;
  const { name, deployedAt, expiresAt } = record;
  const teardownStopped = { problem: objection, deployedAt, expiresAt };
  if (!isSameJson(record.teardownStopped, teardownStopped)) {
    await locked.store.update(name, (current) => ({ ...current, teardownStopped }));
    recordActivity(locked, record, { action: "teardown", reason, outcome: "skipped", detail: objection.message });
  }
  const { code, message, fix } = objection;
  throw new OffshootError({ class: "blocked", code, message, fix, problems: [objection] });
}
