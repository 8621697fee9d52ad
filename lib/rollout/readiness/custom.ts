import { keyOf, labelOf, refOf, type Condition, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { AT_ONCE, quoted, type Finding } from "@/lib/rollout/finding";
import { patience } from "@/lib/rollout/patience";
import type { Scene } from "@/lib/rollout/scene";
import { changedAt, conditionsOf, counter, createdAt, timeOf, wordsOf } from "@/lib/rollout/shapes";
import { single, type Progress } from "./progress";

/** The first of these that an object has says whether it is ready. */
const readyTypes = ["Ready", "Available", "Healthy", "Programmed", "Succeeded", "Complete", "Completed", "Synced"];
const routeTypes = ["Accepted", "ResolvedRefs"];
const failureTypes = ["Stalled", "Failed"];

function findingOf(object: KubeObject, condition: Condition, rest: Partial<Finding>): Finding {
  const words = condition.message || condition.reason || `${condition.type} is ${condition.status}`;
  return {
    code: "not-ready",
    message: `${labelOf(object)} ${rest.code ? "has failed" : "is not ready"}: ${quoted(words)}`,
    evidence: [`${condition.type}=${condition.status} ${wordsOf(condition)}`.trim()],
    fix: `Correct what its controller names; \`kubectl describe ${object.kind.toLowerCase()} ${object.metadata.name}\` says more.`,
    ...rest,
  };
}

function allConditions(object: KubeObject): Condition[] {
  // A route has one set for each gateway.
  const parents = itemsAt(object, ["status", "parents"]).flatMap((status) => conditionsOf({ status }));
  return [...conditionsOf(object), ...parents];
}

/** A kind that has a status gets a moment for its controller to write one. */
function silent(object: KubeObject, scene: Scene): Progress {
  const since = createdAt(object);
  const ref = refOf(object);
  const makesUntil = since + patience.grace;
  if (scene.reached(since + patience.firstStatus)) return single(true, since, { makesUntil });
  const fact = scene.ask(keyOf({ ...ref, name: "" }), { type: "definition", ref }, () => Infinity);
  return single(fact?.type === "definition" && !fact.hasStatus, since, { makesUntil });
}

export function byConditions(object: KubeObject, scene: Scene): Progress {
  const conditions = allConditions(object);
  const unfinished = (since: number, findings: Finding[] = []): Progress =>
    single(false, since || changedAt(object), { findings, makesUntil: Infinity });
  const isBehind = (observed: number | undefined): boolean =>
    (observed || Infinity) < (object.metadata.generation ?? 0);
  if (isBehind(counter(object, "observedGeneration"))) return unfinished(0);

  const failure = conditions.find(
    ({ type, status, observedGeneration }) =>
      status === "True" && failureTypes.includes(type) && !isBehind(observedGeneration),
  );
  if (failure) {
    const since = timeOf(failure.lastTransitionTime);
    const current = since >= scene.startedAt || !scene.predates(object);
    const finalAt = current ? AT_ONCE : scene.after(patience.grace, since);
    return single(false, since, { findings: [findingOf(object, failure, { code: "object-failed", finalAt })] });
  }

  const readyType = readyTypes.find((type) => conditions.some((condition) => condition.type === type));
  const deciding = conditions.filter(({ type }) => (readyType ? type === readyType : routeTypes.includes(type)));
  if (deciding.some(({ observedGeneration }) => isBehind(observedGeneration))) return unfinished(0);
  const against =
    deciding.find(({ status }) => status !== "True") ??
    conditions.find(({ type, status }) => type === "Reconciling" && status === "True");
  if (against)
    return unfinished(timeOf(against.lastTransitionTime) || createdAt(object), [
      findingOf(object, against, { hint: true }),
    ]);
  if (conditions.length === 0 && !textAt(object, ["status", "phase"])) return silent(object, scene);
  const since = Math.max(0, ...deciding.map(({ lastTransitionTime }) => timeOf(lastTransitionTime)));
  return single(true, since, { makesUntil: deciding.length > 0 ? 0 : createdAt(object) + patience.grace });
}
