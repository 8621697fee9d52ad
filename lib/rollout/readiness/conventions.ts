import type { Condition, KubeObject } from "@/lib/kube/object";
import { textAt, valueAt } from "@/lib/kube/path";
import { timeOf } from "@/lib/rollout/shapes";
import { allConditions, byCondition, byField, readySince, statusText, type Report } from "./reported";

/** The fields of a status that operators name a phase in, and those that hold a boolean. */
export const phaseFields = "phase state status health";
export const readyFields = "ready readyToUse";

/** The first of these conditions that an object has sums up the others. */
const summaries = ["ready", "available", "healthy", "programmed", "succeeded", "complete", "completed", "synced"];

// These match the lower-case words that `spaced` gives.
const failed = /\b(fail(ed|ure)?(?! over)|fatal|stalled|invalid|rejected|denied|aborted|unrecoverable)\b/;
const erring = /\b(err(or|ors|ored)?|failing(?! over)|degraded|unhealthy|broken|crash(ed)?|timed out|timeout|red)\b/;
const negated = /\b(no|not|non|without)\b/;
const unready = /\b(not (ready|available|healthy)|unready|unavailable)\b/;
const underWay =
  /\b(pending|waiting|queued|unknown|in progress|(creat|provision|initiali[sz]|progress|process|updat|upgrad|start|restart|deploy|install|reconcil|bootstrapp|restor|scal|configur|apply|prepar|terminat|delet)ing)\b/;
const working = /^(ready|running|active|healthy|available|succeeded|completed?|green)$/;
const wanted =
  /\b(ready|available|healthy|succeeded|success(ful)?|synced|synchroni[sz]ed|reconciled|applied|accepted|admitted|valid|deployed|provisioned|resolved refs)$/;
/** When one of these is False, a True `Ready` is about an earlier spec. */
const inSync = /^(synced|reconciled|reconcile (success|succeeded)|applied)$/;

/** `CreateFailed`, `CREATE_FAILED` and `create-failed` all give `create failed`. */
function spaced(text: string): string {
  return text
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^A-Za-z0-9]+/g, " ")
    .toLowerCase();
}

function severityOf(text: string): "failed" | "error" | undefined {
  const words = spaced(text);
  if (negated.test(words) && !failed.test(words.split(negated)[0] ?? "")) return undefined;
  return failed.test(words) ? "failed" : erring.test(words) ? "error" : undefined;
}

function phasesOf(object: KubeObject): [field: string, value: string][] {
  const whole = textAt(object, ["status"]);
  if (whole) return [["status", whole]];
  return phaseFields.split(" ").flatMap((field): [string, string][] => {
    const value = statusText(object, field, "status");
    return value ? [[field, value]] : [];
  });
}

function phaseReport(object: KubeObject, field: string, value: string): Report[] {
  const words = spaced(value);
  const state = severityOf(value) ?? (unready.test(words) || underWay.test(words) ? "pending" : undefined);
  return state ? [byField(object, state, field, value)] : [];
}

/** A condition that is bad when it is True, such as `Stalled`, `Degraded` or `NotReady`. */
function alarmReport(condition: Condition): Report[] {
  const type = spaced(condition.type);
  if (type === "stalled" || type === "failed") return [byCondition("failed", condition)];
  if (severityOf(type)) return [byCondition("error", condition)];
  return type === "reconciling" || unready.test(type) ? [unmetReport(condition)] : [];
}

function unmetReport(condition: Condition): Report {
  return byCondition(severityOf(condition.reason ?? "") ? "unready" : "pending", condition);
}

const gravity: Report["state"][] = ["failed", "error", "unready", "pending"];

/** Reads a status by the spellings that most operators share. The gravest thing that it says decides. */
export function conventionalReport(object: KubeObject): Report {
  const conditions = allConditions(object);
  const phases = phasesOf(object);
  const summaryType = summaries.find((type) => conditions.some((one) => spaced(one.type) === type));
  const summary = conditions.filter(({ type }) => spaced(type) === summaryType);
  const isSummedUp = summary.length > 0 || phases.some(([, value]) => working.test(spaced(value)));
  const parts = conditions.filter(({ type }) => {
    const words = spaced(type);
    return isSummedUp ? inSync.test(words) : wanted.test(words) && !negated.test(words);
  });
  // Some operators keep every condition that they have ever set.
  const recoveredAt = readySince(summary.filter(({ status }) => status === "True")).since;
  const isPast = ({ lastTransitionTime }: Condition): boolean => (timeOf(lastTransitionTime) || Infinity) < recoveredAt;
  const unmet = [
    ...summary.filter((one) => one.status !== "True" && !isPast(one)),
    ...parts.filter(({ status }) => status === "False"),
  ];
  const flags = readyFields.split(" ").map((field) => ({ field, value: valueAt(object, ["status", field]) }));
  const isFlagged = flags.some(({ value }) => value === true);
  const error = isSummedUp || isFlagged ? undefined : statusText(object, "error", "message");
  const reports = [
    ...phases.flatMap(([field, value]) => phaseReport(object, field, value)),
    ...conditions.filter((one) => one.status === "True" && !isPast(one)).flatMap(alarmReport),
    ...unmet.map(unmetReport),
    ...(error ? [byField(object, "error", "error", error)] : []),
    ...flags.flatMap(({ field, value }) => (value === false ? byField(object, "pending", field, "false") : [])),
  ];
  const [gravest] = reports.toSorted((a, b) => gravity.indexOf(a.state) - gravity.indexOf(b.state));
  if (!gravest) {
    const speaks = isSummedUp || isFlagged || parts.length > 0;
    return speaks ? readySince([...summary, ...parts]) : { state: "silent", since: 0 };
  }
  const isAtWork = conditions.some(({ type, status }) => /^(Progressing|Reconciling)$/.test(type) && status === "True");
  return gravest.state === "error" && isAtWork ? { ...gravest, state: "unready" } : gravest;
}

/** Whether an operator has written a status, even one that says nothing about readiness. */
export function hasReported(object: KubeObject): boolean {
  return allConditions(object).length > 0 || phasesOf(object).length > 0;
}
