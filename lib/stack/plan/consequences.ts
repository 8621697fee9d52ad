import { withoutDigest } from "@/lib/kube/image-name";
import { podTemplatePath, traitsOf } from "@/lib/kube/kinds";
import { groupKind, keyOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, numberAt, startsWith, textAt } from "@/lib/kube/path";
import { objectLabel } from "@/lib/model/names";
import { changesCluster } from "@/lib/model/plan";
import { count, enumerate } from "@/lib/model/text";
import { summariseOrder } from "@/lib/stack/hooks/plan";
import { holdsVolumes } from "@/lib/stack/prepare/stamps";
import { isOwnNamespace, type Stack } from "@/lib/stack/stack";
import { claimsSpec } from "./claims";
import { reasonNotToPrune } from "./guards";
import type { PlanStep } from "./step";

/** Gives one consequence of a step, if it has it. */
type Rule = (step: PlanStep & { live: KubeObject }, stack: Stack) => string | false | undefined;

function podsOf(live: KubeObject): number {
  if (live.kind === "Pod") return 1;
  if (traitsOf(live).runsOnce) return numberAt(live, ["status", "active"]) ?? 0;
  return numberAt(live, ["status", "desiredNumberScheduled"]) ?? numberAt(live, ["spec", "replicas"]) ?? 0;
}

function changesTemplate({ live, differences = [] }: PlanStep): boolean {
  const template = live && podTemplatePath(live);
  if (!template) return false;
  return differences.some(({ path }) => startsWith(path, template.length > 0 ? template : ["spec"]));
}

/** Why running pods keep an old template, if they do. */
function holdsBack({ live, manifest }: PlanStep): string | undefined {
  const object = manifest?.object ?? live;
  if (object?.kind === "CronJob") return "Takes effect from its next run";
  if (textAt(object, ["spec", "updateStrategy", "type"]) === "OnDelete" || /^Replica/.test(object?.kind ?? "")) {
    return "Its pods keep the old version until they are deleted";
  }
  return undefined;
}

function restarts(step: PlanStep): boolean {
  if (!step.live || traitsOf(step.live).runsOnce || !podTemplatePath(step.live) || podsOf(step.live) === 0)
    return false;
  return step.action === "replace" || (changesTemplate(step) && !holdsBack(step));
}

function getsNewAddress({ action, ref, differences = [] }: PlanStep): boolean {
  if (action !== "replace" || groupKind(ref) !== "Service") return false;
  return !differences.some(({ path, after }) => formatPath(path) === "spec.clusterIP" && after === "None");
}

export function losesData({ action, ref, wipes = false }: PlanStep): boolean {
  return (action === "delete" || wipes) && traitsOf(ref).holdsData === true && ref.kind !== "Namespace";
}

/** The tags that stay, and come to stand for another digest. */
function movedTags({ differences = [] }: PlanStep): string[] {
  return differences.flatMap(({ path, before, after }) => {
    if (path.at(-1) !== "image" || typeof before !== "string" || typeof after !== "string") return [];
    const tag = withoutDigest(before);
    return tag !== before && after.startsWith(`${tag}@`) && /:[^/]*$/.test(tag) ? tag : [];
  });
}

function changesOnlyImages(step: PlanStep): boolean {
  return movedTags(step).length > 0 && movedTags(step).length === step.differences?.length;
}

const rules: Rule[] = [
  (step) => movedTags(step).length > 0 && `Gets another image under ${enumerate([...new Set(movedTags(step))])}`,
  (step) => step.action !== "replace" && restarts(step) && `Restarts ${count(podsOf(step.live), "pod")}`,
  (step) => step.action !== "replace" && changesTemplate(step) && holdsBack(step),
  (step) =>
    step.action === "replace" &&
    restarts(step) &&
    `Stops ${count(podsOf(step.live), "pod")} and starts anew, with a gap in between`,
  ({ action, live }) => action === "replace" && traitsOf(live).runsOnce && "Runs again",
  ({ action, live, wipes }) =>
    action === "replace" && !wipes && claimsSpec(live) && "Keeps its claims, with their data and their present size",
  ({ action, live }) => action === "delete" && podsOf(live) > 0 && `Stops ${count(podsOf(live), "pod")}`,
  (step) => getsNewAddress(step) && "Gets a new address",
  (step) => losesData(step) && "Deletes its stored data",
  ({ action, ref }) =>
    action === "delete" && groupKind(ref) === "Namespace" && "Deletes all that is in it, whoever made it",
  ({ differences = [] }) => {
    const scale = differences.find(({ path }) => formatPath(path) === "spec.replicas");
    return scale && `Scales from ${String(scale.before ?? 1)} to ${count(Number(scale.after ?? 1), "pod")}`;
  },
  ({ action, entry, live, manifest }, stack) => {
    if (!entry?.adopted || !manifest || stack.inventory.has(keyOf(entry))) return false;
    const spared =
      reasonNotToPrune(manifest.object, entry, stack) ?? (action === "adopt" && reasonNotToPrune(live, entry, stack));
    return `Becomes this environment's, ${spared ? "but teardown will not" : "and teardown will"} delete it`;
  },
  ({ action, entry, notes }) =>
    action === "unchanged" && !entry && !notes?.length && "Is somebody else's and already matches; teardown leaves it",
  ({ action, manifest }) => action === "patch" && manifest && "Stays somebody else's; teardown puts these fields back",
];

export function consequencesOf(step: PlanStep, stack: Stack): string[] {
  const { live, notes = [] } = step;
  if (!live || step.action === "create" || (step.phases && step.action !== "adopt" && !step.wipes)) return notes;
  return [...notes, ...rules.flatMap((rule) => rule({ ...step, live }, stack) || [])];
}

/** A whole plan's consequences in a few sentences, the gravest first. */
export function summarise(all: PlanStep[], stack: Stack): string[] {
  const steps = all.filter((step) => !step.phases || step.action === "adopt" || losesData(step));
  const sentence = (
    test: (step: PlanStep) => unknown,
    write: (list: string, many: boolean) => string,
    short = false,
  ): string[] => {
    const names = steps.filter(test).map(({ ref }) => (short ? ref.name : objectLabel(ref)));
    return names.length > 0 ? [write(enumerate(names), names.length > 1)] : [];
  };
  const actionSentence = (
    verb: string,
    action: PlanStep["action"],
    test: (step: PlanStep) => unknown = () => true,
  ): string[] =>
    sentence(
      (step) => step.action === action && test(step),
      (list) => `${verb} ${list}.`,
    );
  const isHome = ({ ref }: PlanStep): boolean => isOwnNamespace(stack, ref);
  const isJob = ({ ref }: PlanStep): boolean => traitsOf(ref).runsOnce === true;
  const wholeNamespace = steps.some((step) => step.action === "delete" && isHome(step));
  const goesAlone = (step: PlanStep): boolean =>
    !losesData(step) && !isHome(step) && !(wholeNamespace && step.ref.namespace === stack.namespace);
  const staysUp = (step: PlanStep): unknown =>
    step.manifest && step.live && podsOf(step.live) > 0 && holdsVolumes(step.live) && !isJob(step) && !restarts(step);
  const created = steps.filter((step) => step.action === "create" && !isHome(step));
  const inNewHome = steps.some((step) => step.action === "create" && isHome(step)) ? "a namespace and " : "";
  const onlyImages = steps.filter(changesCluster).every(changesOnlyImages);
  return [
    ...(onlyImages ? sentence(changesOnlyImages, (list) => `Only the image of ${list} has changed.`, true) : []),
    ...(wholeNamespace ? [`Deletes the namespace ${stack.namespace} and all that is in it, whoever made it.`] : []),
    ...sentence(losesData, (list) => `Deletes the stored data in ${list}.`),
    ...actionSentence("Deletes", "delete", goesAlone),
    ...actionSentence("Replaces", "replace", (step) => !isJob(step) && !step.wipes),
    ...sentence(getsNewAddress, (list, many) => `${list} ${many ? "get new addresses" : "gets a new address"}.`),
    ...actionSentence("Takes over", "adopt"),
    ...actionSentence("Patches", "patch", ({ manifest }) => manifest),
    ...actionSentence("Undoes the patch of", "patch", ({ manifest }) => !manifest),
    ...sentence(
      (step) => step.action === "replace" && isJob(step),
      (list) => `Runs ${list} again.`,
    ),
    ...sentence(restarts, (list) => `Restarts ${list}.`, true),
    ...(steps.some(restarts) ? sentence(staysUp, (list, many) => `${list} ${many ? "stay" : "stays"} up.`, true) : []),
    ...(created.length > 3
      ? [`Creates ${inNewHome}${count(created.length, inNewHome ? "other object" : "object")}.`]
      : actionSentence("Creates", "create", (step) => !isHome(step))),
    ...actionSentence("Keeps", "keep"),
    ...summariseOrder(all),
  ];
}
