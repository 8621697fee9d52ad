import { traitsOf } from "@/lib/kube/kinds";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, type KubeObject } from "@/lib/kube/object";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { foreignBlocker, mayMatch } from "@/lib/stack/confine/objects";
import { diffObjects } from "@/lib/stack/fields/diff";
import { entriesOf, patcherOf, patchManager } from "@/lib/stack/fields/managers";
import { isHookManifest } from "@/lib/stack/hooks/plan";
import { isNamespaceFixture, isOurs, type Stack } from "@/lib/stack/stack";
import { dryApply } from "./dry-run";
import { decideJob } from "./jobs";
import { managerOf } from "./managed-by";
import { silentlyIgnored } from "./replace";
import type { Decision, Existing, Planning } from "./step";
import { decideUpdate } from "./update";

export function ownedElsewhereBlocker(manifest: Manifest, live: KubeObject): Problem {
  const other = live.metadata.labels?.[labelKeys.environment] ?? "";
  return problemAt(manifest, ["metadata", "name"], {
    code: "other-environment",
    message: `${labelOf(live)} belongs to the environment ${other}.`,
    fix: `Give it a name of its own, such as ${live.metadata.name}-\${ENVIRONMENT}, or tear ${other} down first.`,
  });
}

function adoptionBlocker({ stack }: Planning, manifest: Manifest, live: KubeObject): Problem | undefined {
  const owner = live.metadata.ownerReferences?.find(({ controller }) => controller);
  if (owner) {
    return problemAt(manifest, [], {
      code: "has-owner",
      message: `${labelOf(live)} is made and kept up by ${owner.kind}/${owner.name}, so it cannot be adopted.`,
      fix: `Take it out of the manifests, or change ${owner.kind}/${owner.name} instead.`,
    });
  }
  const patcher = entriesOf(live).find((entry) => patcherOf(entry) && entry.manager !== patchManager(stack));
  if (!patcher) return undefined;
  return problemAt(manifest, [], {
    code: "other-environment",
    message: `${labelOf(live)} is patched by the environment ${patcherOf(patcher)}, so it cannot be adopted.`,
    fix: `Patch it too, with the annotation ${annotationKeys.mode}: patch, or tear ${patcherOf(patcher)} down first.`,
  });
}

async function alreadyMatches(planning: Planning, { manifest, live }: Existing): Promise<boolean> {
  const tried = await dryApply(planning, manifest, manifest.object, live);
  if (!tried.result || silentlyIgnored(manifest.object, live).length > 0) return false;
  return diffObjects(tried.live, tried.result).length === 0;
}

/** Decides on an object that exists and is not ours. */
export async function decideForeign(planning: Planning, existing: Existing): Promise<Decision> {
  const { stack, options } = planning;
  const { manifest, live, ref } = existing;
  const untouched: Decision = { ...existing, action: "unchanged", entry: undefined };
  const held = await options.isHeldByOther(live);
  // As with Helm, a chart's crds/ are installed where they are missing. Every environment of the chart needs them.
  if (ref.kind === "CustomResourceDefinition" && /(^|[\\/])crds[\\/]/.test(manifest.file) && (held || !options.adopt)) {
    if (await alreadyMatches(planning, existing)) return untouched;
    const message = `${labelOf(live)} is installed already and differs from this one. It is left as it is.`;
    const fix = "If this environment needs the new one, update it for the whole cluster with kubectl.";
    planning.warnings.push(problemAt(manifest, [], { code: "crd-differs", message, fix }));
    return { ...untouched, notes: ["Is shared by the whole cluster, and is left as it is"] };
  }
  if (held) {
    planning.blockers.push(ownedElsewhereBlocker(manifest, live));
    return untouched;
  }
  const forbidden = foreignBlocker(options.confinement, manifest);
  if (forbidden) {
    // The cluster's warnings about the dry run could quote the live object.
    const matches = mayMatch(ref) && (await alreadyMatches({ ...planning, warnings: [] }, existing));
    if (!matches || stack.inventory.get(keyOf(ref))?.patch) planning.blockers.push(forbidden);
    return untouched;
  }

  const fixture = stack.ownsNamespace && ref.namespace === stack.namespace && isNamespaceFixture(ref);
  const asked = fixture || options.adopt || planning.members.has(keyOf(ref));
  const patched = stack.inventory.get(keyOf(ref))?.patch;
  // A hook's Job is made anew for each run, so the one that Helm left cannot stand in for it.
  const runs = isHookManifest(manifest) && traitsOf(ref).isRun;
  if (!asked && !patched && !runs && (await alreadyMatches(planning, existing))) return untouched;
  const blocker = adoptionBlocker(planning, manifest, live);
  if (blocker) {
    if (!(await alreadyMatches(planning, existing))) planning.blockers.push(blocker);
    return untouched;
  }

  const consents = fixture || planning.members.has(keyOf(ref)) ? [] : (["--adopt"] as const);
  const entry = { ...ref, uid: live.metadata.uid, adopted: true };
  const adoption: Existing = { ...existing, action: "adopt", consents: [...consents], entry };
  return (traitsOf(live).runsOnce ? decideJob : decideUpdate)(planning, adoption);
}

/** One warning for each tool that will still act on what these decisions adopt, however many objects it has. */
export function rivalWarnings(stack: Stack, decisions: Decision[]): Problem[] {
  const taken = decisions.flatMap(({ manifest, live, entry }) =>
    live && entry?.adopted && !isOurs(stack, live) ? { manifest, label: labelOf(live), ...managerOf(live) } : [],
  );
  return taken.flatMap(({ manifest, label, name, warning }, index) => {
    if (!warning || taken.findIndex((other) => other.name === name) !== index) return [];
    const rest = taken.slice(index + 1).filter((other) => other.name === name);
    const others = enumerate(rest.map((other) => other.label));
    return problemAt(manifest, [], {
      code: "managed-elsewhere",
      message: `${label} is managed by ${name}, ${warning.effect}.`,
      evidence: rest.length > 0 ? [`The same goes for ${others}.`] : [],
      fix: warning.fix,
    });
  });
}
