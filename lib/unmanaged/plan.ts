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
import { collectMembers, type Members } from "./members";
import { fingerprint } from "./discovered";
import { knownRow } from "./unmanaged-index";
import { isBroad, targetOf, type UnmanagedTarget } from "./target";

export interface UnmanagedPlan {
  plan: Plan;
  deletions: KubeObject[];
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

function summaryOf(target: UnmanagedTarget, { deletions, spared }: Members, changes: Change[]): string[] {
  const namespace = deletions.find(({ kind }) => kind === "Namespace")?.metadata.name;
  const clusterScoped = deletions
    .filter(({ kind, metadata }) => !metadata.namespace && kind !== "Namespace")
    .map(labelOf);
  const volumes = changes.filter(({ losesData }) => losesData).length;
  const deleted = count(changes.filter(({ action }) => action === "delete").length, "object");
  return [
    volumes > 0 && `Deletes the stored data of ${count(volumes, "volume")}.`,
    volumes > 0 && `The volumes that go have ${formatResource("storage", storageOf(changes))} of storage in all.`,
    namespace
      ? `Deletes the namespace ${namespace} and all that is in it.`
      : deletions.length > 0 && `Deletes ${deleted}.`,
    clusterScoped.length > 0 && `Deletes the cluster-scoped ${enumerate(clusterScoped)}.`,
    spared.length > 0 && `Leaves ${count(spared.length, "object")}.`,
    target.type === "leftover"
      ? "Its record is lost, and after this it cannot be recovered."
      : "Another tool made it, so Offshoot cannot bring it back.",
  ].filter((sentence) => sentence !== false);
}

function sharingWarnings({ rules = [] }: Members): Problem[] {
  if (rules.length === 0 || !rules.every(isBroad)) return [];
  const message = "Its `discover` rule has no `match`, so it could be something that other environments use.";
  return [problem({ code: "could-be-shared", message, fix: "Check that, or add it to the rule's `exclude`." })];
}

/** What tearing down an unmanaged environment or a leftover would do. */
export async function planUnmanagedTeardown(
  context: Context,
  name: string,
  lister = new Lister(context.cluster),
): Promise<UnmanagedPlan> {
  const target = targetOf(name, context.projects.discover);
  const collected = await collectMembers(context, target, lister);
  const { deletions, contents, spared, warnings, blockers } = collected;
  const going = [...deletions, ...contents];
  const changes = [
    ...deletions.map((object) =>
      changeOf(object, "delete", object.kind === "Namespace" ? ["Takes all that is in it"] : []),
    ),
    ...contents.map((object) => changeOf(object, "delete", [])),
    ...spared.map(({ object, reason }) => changeOf(object, "keep", [`Stays, because ${reason}`])),
  ];
  const project = collected.rules?.find((rule) => rule.project)?.project ?? null;
  const branch = knownRow(context, name)?.branch ?? null;
  const home = deletions.find(({ kind }) => kind === "Namespace")?.metadata.name ?? deletions[0]?.metadata.namespace;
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
    summary: summaryOf(target, collected, changes),
    changes,
    warnings: [...sharingWarnings(collected), ...reconcilerWarnings(going), ...warnings],
    blockers,
  };
  return { plan, deletions };
}
