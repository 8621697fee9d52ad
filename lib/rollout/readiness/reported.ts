import { isMap, type Condition, type JsonMap, type KubeObject } from "@/lib/kube/object";
import type { StatusFields } from "@/lib/kube/operators";
import { itemsAt, textAt, valueAt } from "@/lib/kube/path";
import { timeOf, wordsOf } from "@/lib/rollout/shapes";

/** A summary of a custom object's status. */
export interface Report {
  /**
   * `silent`: it says nothing about readiness. `unready`: an error that operators often get over by themselves.
   * `error`: one that is a failure if it lasts.
   */
  state: "silent" | "ready" | "pending" | "unready" | "error" | "failed";
  /** The operator's own explanation. */
  message?: string;
  /** The field or condition that decided, such as `phase: Failed`. */
  source?: string;
  /** 0 if the status does not say. */
  since: number;
}

/** The fields of a status that operators put their explanation in, the most telling first. */
export const messageFields = "message errorMessage failureMessage phaseReason error lastError reason failureReason";
/** Lists in a status whose items have conditions of their own: one for each gateway, listener or router. */
export const nestedConditions = "parents ancestors listeners ingress";

function readConditions(holder: JsonMap): Condition[] {
  return itemsAt(holder, ["conditions"]).flatMap((item) => {
    const type = textAt(item, ["type"]);
    if (!type) return [];
    // Some operators write a boolean, or lower case.
    const status = String(item.status ?? "Unknown").replace(/^[tf]/, (letter) => letter.toUpperCase());
    const [reason, message, lastTransitionTime] = ["reason", "message", "lastTransitionTime"].map((field) =>
      textAt(item, [field]),
    );
    const observedGeneration = Number(item.observedGeneration) || undefined;
    return { type, status, reason, message, lastTransitionTime, observedGeneration };
  });
}

const gatewaysOf = (route: KubeObject): unknown[] => itemsAt(route, ["spec", "parentRefs"]).map(({ name }) => name);

export function allConditions(object: KubeObject): Condition[] {
  const { status } = object;
  if (!isMap(status)) return [];
  const gateways = gatewaysOf(object);
  // The entry of a gateway that the route has left stays until that gateway's controller removes it.
  const isLeft = (item: JsonMap): boolean =>
    gateways.length > 0 && isMap(item.parentRef) && !gateways.includes(item.parentRef.name);
  const nested = nestedConditions.split(" ").flatMap((list) => itemsAt(status, [list]));
  return [status, ...nested.filter((item) => !isLeft(item))].flatMap(readConditions);
}

/** Whether a route names a gateway that has not answered, beside one that has. */
function lacksGateway(route: KubeObject): boolean {
  const answered = itemsAt(route, ["status", "parents"]).flatMap((item) => textAt(item, ["parentRef", "name"]) ?? []);
  return answered.length > 0 && gatewaysOf(route).some((name) => !answered.includes(String(name)));
}

/** The text of a field of the status, which some operators wrap in a map. */
export function statusText(object: KubeObject, field: string, inner: string): string | undefined {
  return textAt(object, ["status", field]) || textAt(object, ["status", field, inner]) || undefined;
}

export function byField(object: KubeObject, state: Report["state"], field: string, value: string): Report {
  const unmet = allConditions(object).find(({ status, message }) => status === "False" && message);
  const [message = unmet?.message] = messageFields
    .split(" ")
    .flatMap((name) => statusText(object, name, "message") ?? []);
  return { state, message, source: `${field}: ${value}`, since: 0 };
}

export function byCondition(state: Report["state"], condition: Condition): Report {
  const { type, status, message, reason, lastTransitionTime } = condition;
  const source = `${type}=${status} ${wordsOf(condition)}`.trim();
  return { state, message: message || reason, source, since: timeOf(lastTransitionTime) };
}

export function readySince(conditions: Condition[]): Report {
  return { state: "ready", since: Math.max(0, ...conditions.map((one) => timeOf(one.lastTransitionTime))) };
}

/** Reads a status by the fields that its operator documents. Gives nothing where those leave the matter open. */
export function documentedReport(object: KubeObject, fields: StatusFields): Report | undefined {
  const { phase, conditions: types = [], failures = [] } = fields;
  // Early versions of Zalando's operator wrote the phase as the whole status.
  const value = phase && String(valueAt(object, ["status", phase.field]) ?? textAt(object, ["status"]) ?? "");
  if (phase && value) {
    if (value === phase.ready) return { state: "ready", since: 0 };
    const failure = phase.retries ? "error" : "failed";
    return byField(object, phase.failed.test(value) ? failure : "pending", phase.field, value);
  }
  // The Gateway API's definitions fill in Unknown conditions, dated 1970, until a controller writes its own.
  const conditions = allConditions(object).filter(
    ({ lastTransitionTime, status }) => status !== "Unknown" || !lastTransitionTime?.startsWith("1970-"),
  );
  const deciding = conditions.filter(({ type }) => types.includes(type));
  const met = deciding.some(({ type }) => type === types[0]) && deciding.every(({ status }) => status === "True");
  if (met) return lacksGateway(object) ? { state: "silent", since: 0 } : readySince(deciding);
  for (const { type, status, reason, retries } of failures) {
    const found = conditions.find(
      (one) => one.type === type && one.status === status && (reason?.test(one.reason ?? "") ?? true),
    );
    if (found) return byCondition(retries ? "error" : "failed", found);
  }
  const isDefault = conditions.length === 0 && allConditions(object).length > 0;
  return isDefault ? { state: "silent", since: 0 } : undefined;
}
