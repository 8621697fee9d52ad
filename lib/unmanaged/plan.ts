import type { Context } from "@/lib/operations/context";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { requestedBy } from "@/lib/kube/requests";
import { formatResource } from "@/lib/model/amounts";
import { storageOf, type Change, type Plan } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { count, enumerate } from "@/lib/model/text";
import { checksum } from "@/lib/stack/checksum";
import { Lister } from "@/lib/stack/listing";
import { reconcilerWarnings } from "./companions";
import { gather, type Gathered } from "./gather";
import { deployedAt } from "./discovered";
import { knownRow } from "./unmanaged-index";
import { isBroad, targetOf, type UnmanagedTarget } from "./target";

export interface UnmanagedPlan {
  target: UnmanagedTarget;
  plan: Plan;
  doomed: KubeObject[];
}

/** Changes when somebody deploys the object again, and not when a controller reports on it. */
export function fingerprint(object: KubeObject): string {
  return [object.metadata.uid, object.metadata.generation, deployedAt(object)].join();
}

function changeOf(object: KubeObject, action: "delete" | "keep", consequences: string[]): Change {
  const losesData = action === "delete" && object.kind !== "Namespace" && traitsOf(object).holdsData;
  return {
    action,
    ...refOf(object),
    fields: [],
    consequences: losesData ? ["Its stored data is lost", ...consequences] : consequences,
    consent: null,
    ...(losesData && { losesData, storage: requestedBy(object).storage }),
  };
}

function summaryOf(target: UnmanagedTarget, { doomed, spared }: Gathered, changes: Change[]): string[] {
  const namespace = doomed.find(({ kind }) => kind === "Namespace")?.metadata.name;
  const clusterScoped = doomed.filter(({ kind, metadata }) => !metadata.namespace && kind !== "Namespace").map(labelOf);
  const volumes = changes.filter(({ losesData }) => losesData).length;
  const deletions = count(changes.filter(({ action }) => action === "delete").length, "object");
  return [
    volumes > 0 && `Deletes the stored data of ${count(volumes, "volume")}.`,
    volumes > 0 && `The volumes that go have ${formatResource("storage", storageOf(changes))} of storage in all.`,
    namespace
      ? `Deletes the namespace ${namespace} and all that is in it.`
      : doomed.length > 0 && `Deletes ${deletions}.`,
    clusterScoped.length > 0 && `Deletes the cluster-scoped ${enumerate(clusterScoped)}.`,
    spared.length > 0 && `Leaves ${count(spared.length, "object")}.`,
    target.type === "leftover"
      ? "Its record is lost, so Offshoot cannot bring it back."
      : "Another tool made it, so Offshoot cannot bring it back.",
  ].filter((sentence) => sentence !== false);
}

function sharingWarnings({ rules = [] }: Gathered): Problem[] {
  if (rules.length === 0 || !rules.every(isBroad)) return [];
  const message = "Its `discover` rule has no `match`, so it could be something that other environments use.";
  return [problem({ code: "could-be-shared", message, fix: "Check that, or add it to the rule's `exclude`." })];
}

/** What tearing down an unmanaged environment or a leftover would do. */
export async function draftOther(
  context: Context,
  name: string,
  lister = new Lister(context.cluster),
): Promise<UnmanagedPlan> {
  const target = targetOf(name, context.projects.discover);
  const gathered = await gather(context, target, lister);
  const { doomed, contents, spared, warnings, blockers } = gathered;
  const going = [...doomed, ...contents];
  const changes = [
    ...doomed.map((object) =>
      changeOf(object, "delete", object.kind === "Namespace" ? ["Takes all that is in it"] : []),
    ),
    ...contents.map((object) => changeOf(object, "delete", [])),
    ...spared.map(({ object, reason }) => changeOf(object, "keep", [`Stays, because ${reason}`])),
  ];
  const project = gathered.rules?.find((rule) => rule.project)?.project ?? null;
  const branch = knownRow(context, name)?.branch ?? null;
  const home = doomed.find(({ kind }) => kind === "Namespace")?.metadata.name ?? doomed[0]?.metadata.namespace;
  const reviewed = going.map((object) => `${keyOf(refOf(object))} ${fingerprint(object)}`).sort();
  const plan: Plan = {
    environment: name,
    namespace: target.type === "leftover" ? (home ?? "") : target.namespace,
    project,
    branch,
    commit: null,
    previousCommit: null,
    launch: false,
    digest: `sha256:${checksum("", ["teardown", name, reviewed])}`,
    summary: summaryOf(target, gathered, changes),
    changes,
    warnings: [...sharingWarnings(gathered), ...reconcilerWarnings(going), ...warnings],
    blockers,
  };
  return { target, plan, doomed };
}
