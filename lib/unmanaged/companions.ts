import { keepMarkOf } from "@/lib/kube/keep";
import { HELM_RELEASE, HELM_RELEASE_NAMESPACE } from "@/lib/kube/labels";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { problem, type Problem } from "@/lib/model/problem";
import { matchesSelector } from "@/lib/model/selector";
import { enumerate } from "@/lib/model/text";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { claimsSpec } from "@/lib/stack/plan/claims";
import { managerOf } from "@/lib/stack/plan/managed-by";
import { isDerived } from "./guards";
import type { HelmRelease } from "./helm-release";

/** A StatefulSet names its claims after itself, and gives them its selector's labels. */
export function makesClaim(
  set: { name: string; claims?: InventoryEntry["claims"] },
  claim: { name: string; labels?: Record<string, string> },
): boolean {
  const { templates = [], labels = {} } = set.claims ?? {};
  const base = /^(.*)-\d+$/.exec(claim.name)?.[1];
  const selector = Object.entries(labels).map(([key, value]) => ({ key, operator: "in" as const, values: [value] }));
  return templates.some((name) => `${name}-${set.name}` === base) && matchesSelector(selector, claim.labels ?? {});
}

/** The claims among `contents` that these objects made. */
export function claimsMadeBy(objects: readonly KubeObject[], contents: readonly KubeObject[]): KubeObject[] {
  const sets = objects.flatMap((object) => {
    const claims = claimsSpec(object);
    return claims ? { ...object.metadata, claims } : [];
  });
  return contents.filter(
    ({ kind, metadata }) =>
      kind === "PersistentVolumeClaim" &&
      sets.some((set) => set.namespace === metadata.namespace && makesClaim(set, metadata)),
  );
}

/** The release that installed an object, if that keeps its Secrets in the object's namespace. */
function releaseOf({ metadata: { annotations = {}, namespace } }: KubeObject): string | undefined {
  return (annotations[HELM_RELEASE_NAMESPACE] ?? namespace) === namespace ? annotations[HELM_RELEASE] : undefined;
}

function releaseStoredIn({ kind, metadata: { name, labels = {} } }: KubeObject): string | undefined {
  const isStore =
    kind === "Secret" && labels.owner === "helm" && name.startsWith(`sh.helm.release.v1.${labels.name}.v`);
  return isStore ? labels.name : undefined;
}

/**
 * Helm's Secrets for the releases that go with a group. A release that is not named after the group and has other
 * objects too is somebody else's, who would lose the means to upgrade it.
 */
export function helmReleases(
  value: string,
  deletions: readonly KubeObject[],
  contents: readonly KubeObject[],
): { secrets: KubeObject[]; warnings: Problem[]; releases: HelmRelease[] } {
  const going = new Set(deletions);
  const secrets: KubeObject[] = [];
  const warnings: Problem[] = [];
  const found: HelmRelease[] = [];
  const namespace = deletions[0]?.metadata.namespace ?? "";
  const releases = new Set(deletions.flatMap((object) => releaseOf(object) ?? []));
  for (const release of new Set([value, ...releases])) {
    const stored = contents.filter((object) => releaseStoredIn(object) === release);
    // `helm uninstall` leaves what has a keep mark too.
    const staying = contents.filter(
      (each) => releaseOf(each) === release && !going.has(each) && !isDerived(each) && !keepMarkOf(each),
    );
    if (releases.has(release) || stored.length > 0)
      found.push({ name: release, namespace, stored, whole: staying.length === 0 });
    const taken = staying.length === 0 || (release === value && releases.has(release));
    if (taken) secrets.push(...stored);
    if (staying.length === 0 || stored.length === 0) continue;
    const labels = staying.map(labelOf);
    warnings.push(
      problem({
        code: "helm-release-partial",
        message: `The Helm release "${release}" also has ${enumerate(labels)}, which this teardown leaves. Helm ${taken ? "forgets" : "keeps"} the release.`,
        evidence: labels,
        fix: `To remove all of it, run \`helm uninstall ${release} -n ${stored[0]?.metadata.namespace}\` instead.`,
      }),
    );
  }
  return { secrets, warnings, releases: found };
}

/** The Helm releases that go with a namespace. */
export function releasesIn(namespace: string, contents: readonly KubeObject[]): HelmRelease[] {
  const names = new Set(contents.flatMap((object) => releaseStoredIn(object) ?? releaseOf(object) ?? []));
  const storedFor = (name: string): KubeObject[] => contents.filter((object) => releaseStoredIn(object) === name);
  return [...names].map((name) => ({ name, namespace, stored: storedFor(name), whole: true }));
}

/** One warning for each Argo CD application or Flux object that would make these objects again. */
export function reconcilerWarnings(deletions: readonly KubeObject[]): Problem[] {
  const byManager = new Map<string, string[]>();
  for (const object of deletions) {
    const { name } = managerOf(object);
    if (/^(Argo CD|Flux) /.test(name)) byManager.set(name, [...(byManager.get(name) ?? []), labelOf(object)]);
  }
  return [...byManager].map(([manager, objects]) =>
    problem({
      code: "comes-back",
      message: `The ${manager} manages ${enumerate(objects, 3)}, and would bring ${objects.length > 1 ? "them" : "it"} back.`,
      evidence: objects,
      fix: `Delete or suspend the ${manager} first, or remove the environment from what it deploys.`,
    }),
  );
}
