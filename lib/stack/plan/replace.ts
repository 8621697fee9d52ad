import { isDeepStrictEqual } from "node:util";
import { statusOf } from "@/lib/kube/errors";
import { describeMark, keepMarkOf } from "@/lib/kube/keep";
import { traitsOf } from "@/lib/kube/kinds";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, parseServerPath, startsWith, textAt, valueAt, type Path } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import { enumerate } from "@/lib/model/text";
import { diffObjects, type Difference } from "@/lib/stack/fields/diff";
import { ownedBy, pathOf } from "@/lib/stack/fields/field-set";
import { entriesOf, isByHand, isOurEntry } from "@/lib/stack/fields/managers";
import { attempt, awaited, checkedAtApply, errorOfCreating, withoutAllocations } from "./dry-run";
import { explainRefusal, type Cause } from "./refusals";
import type { Decision, Existing, Planning } from "./step";

/** Changes that the server accepts and then ignores. */
export function silentlyIgnored(body: KubeObject, live: KubeObject): Cause[] {
  const staysHeadless =
    groupKind(body) === "Service" &&
    textAt(live, ["spec", "clusterIP"]) === "None" &&
    !textAt(body, ["spec", "clusterIP"]) &&
    textAt(body, ["spec", "clusterIPs", 0]) !== "None" &&
    textAt(body, ["spec", "type"]) !== "ExternalName";
  return staysHeadless ? [{ field: "spec.clusterIP", message: "" }] : [];
}

/** The server finds its own way to a list's item, so only the names on a path are compared. */
export function namesOf(path: Path): string[] {
  return path.filter((segment) => typeof segment === "string");
}

/** Some causes name only `spec`, and list in their message what may change. Then the rest that differs is to blame. */
function immutableFields(causes: Cause[], differences: Difference[]): Path[] {
  const fields = causes.flatMap(({ field, message }) => {
    const path = parseServerPath(field.replace(/clusterIPs\[\d\]/, "clusterIP"));
    const inner = differences
      .filter((difference) => field === "spec" && difference.path[0] === "spec")
      .map((difference) => difference.path.slice(0, 2))
      .filter(([, name]) => !message.includes(`'${String(name)}'`));
    return inner.length > 0 ? inner : [path];
  });
  return fields.filter((path, index) => fields.findIndex((other) => isDeepStrictEqual(other, path)) === index);
}

/** Compares with a new object of another name, which has the defaults, and leaves out what the server made up for either. */
async function differencesFromNew(planning: Planning, body: KubeObject, live: KubeObject): Promise<Difference[]> {
  const name = `${body.metadata.name.slice(0, -1)}${body.metadata.name.endsWith("0") ? "x" : "0"}`;
  const renamed = { ...body, metadata: { ...body.metadata, name: name.length > 1 ? name : `${body.metadata.name}x` } };
  const { result } = await attempt(planning.cluster.create(renamed, { dryRun: true }));
  const written = ownedBy(entriesOf(live).filter((entry) => isOurEntry(entry) || isByHand(entry))).map((member) =>
    namesOf(pathOf(member)),
  );
  const isGenerated = (path: Path): boolean => /controller-uid|job-name|kube-api-access-/.test(formatPath(path));
  return diffObjects(live, result ? withoutAllocations(result, body) : body).filter(({ path, after }) => {
    if (valueAt(body, path) !== undefined) return true;
    return (
      !isGenerated(path) &&
      (Boolean(result) || after === undefined) &&
      written.some((own) => startsWith(own, namesOf(path)))
    );
  });
}

/**
 * An update was refused for some of its fields. If the same object could be created, it is not invalid, so those fields
 * are immutable. Nothing is deleted without this proof.
 */
export async function decideReplace(planning: Planning, decision: Existing, causes: Cause[]): Promise<Decision> {
  const { manifest, body, live } = decision;
  const notes = [...(decision.notes ?? [])];
  const error = await errorOfCreating(planning.cluster, body);
  // A quota is checked after validation, and counts the object that is about to go.
  if (error && !statusOf(error)?.message.includes("exceeded quota")) {
    const needed = statusOf(error)?.code === 422 ? undefined : await awaited(planning, body, error);
    if (needed) notes.push(checkedAtApply(needed));
    else {
      planning.blockers.push(...(await explainRefusal(planning.cluster, manifest, error)));
      return decision;
    }
  }

  const differences = await differencesFromNew(planning, body, live);
  // Admission added to the live object what an apply would take away again, as it does to a Pod's tolerations.
  if (differences.length === 0 && causes.length > 0 && decision.action === "update") {
    return { ...decision, action: "unchanged" };
  }
  const fields = immutableFields(causes, differences);
  const named = enumerate(fields.map(formatPath));
  const { holdsData, runsOnce } = traitsOf(body);
  // A Job holds nothing, and is replaced in order to run again.
  const mark = runsOnce ? undefined : (keepMarkOf(live) ?? keepMarkOf(body));
  if (holdsData || mark) {
    const [reason, lastResort] =
      mark && !holdsData
        ? [`is not deleted, because it has ${describeMark(mark)}`, "delete it by hand and deploy again"]
        : ["replacing it would lose its data", "tear the environment down and launch it again"];
    const message = `${labelOf(body)} cannot change ${named} in place, and ${reason}.`;
    const fix = `Put ${named} back, or give it a new name, or ${lastResort}.`;
    planning.blockers.push(problemAt(manifest, fields[0] ?? [], { code: "cannot-replace", message, fix }));
  } else if (!runsOnce) {
    notes.unshift(`Is deleted and created again, because ${named} cannot change in place`);
  }
  const consents = [...(decision.consents ?? []), ...(runsOnce || holdsData || mark ? [] : (["--replace"] as const))];
  const entry = decision.entry && { ...decision.entry, uid: undefined };
  return { ...decision, action: "replace", differences, consents, notes, entry, takeover: undefined };
}
