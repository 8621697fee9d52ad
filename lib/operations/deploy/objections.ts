import type { Context } from "@/lib/operations/context";
import { rollbackWarnings } from "@/lib/operations/project-rules";
import { holdWarnings } from "@/lib/operations/lifetime/holds";
import type { ObjectRef } from "@/lib/model/plan";
import { type Findings, problem, type Problem } from "@/lib/model/problem";
import type { Confinement } from "@/lib/stack/confine/confinement";
import { takenHosts } from "@/lib/stack/confine/taken-hosts";
import { outlineOf, type CopyStep } from "@/lib/stack/copies/present";
import { checkUnplanned } from "@/lib/stack/plan/unplanned";
import type { Refused, Desired } from "@/lib/stack/prepare/prepare";
import { findWarnings } from "@/lib/stack/warnings/find";
import { recordSizeBlockers } from "@/lib/store/record-size";
import type { Stack } from "@/lib/stack/stack";
import { capBlockers } from "./caps";
import type { Drafted } from "./draft";
import { overriddenWarnings } from "./gate";
import { hostsElsewhereBlockers } from "./hosts-elsewhere";
import { policyBlockers } from "./policies";

/** Whoever can run a pod there can read the key that sessions are made with, so no `allow` opens it. */
function controlBlockers({ served, projects }: Context, stack: Stack, desired: Desired[]): Problem[] {
  const control = stack.controlNamespace;
  const isThere = ({ object: { kind, metadata } }: Desired): boolean =>
    metadata.namespace === control || (kind === "Namespace" && metadata.name === control);
  if (!served || !projects.settings.signIn || (stack.namespace !== control && !desired.some(isThere))) return [];
  return [
    problem({
      code: "control-namespace",
      object: `Namespace/${control}`,
      message: `${control} holds Offshoot's own keys, tokens and records, so a server with an identity provider never deploys there.`,
      fix: "Use another namespace for environments, or move Offshoot's state with OFFSHOOT_NAMESPACE.",
    }),
  ];
}

/** The warnings and blockers that the installation's and the project's rules give a deploy. */
export async function ruleFindings(context: Context, planned: Drafted): Promise<Findings> {
  const { target, rendered, desired, namespaceMetadata, allow } = planned;
  const { stack, record } = target;
  return {
    warnings: [
      ...holdWarnings(stack.name, { hold: record?.hold }, context.clock.now()),
      ...rollbackWarnings(rendered, desired),
      ...overriddenWarnings(desired, planned.gate),
    ],
    blockers: [
      ...controlBlockers(context, stack, desired),
      ...(await capBlockers(context, target)),
      ...recordSizeBlockers(planned.decisions, planned.removals, record?.rollout.tracked ?? []),
      ...policyBlockers(stack, namespaceMetadata.policies, desired, allow.kinds),
    ],
  };
}

/** The copies that a plan makes, and what it deletes. */
export function effectsOf({ copies, removals }: Drafted): { copies: CopyStep[]; pruned: ObjectRef[] } {
  return { copies: copies.steps, pruned: removals.filter(({ action }) => action === "delete").map(({ ref }) => ref) };
}

/** What the cluster would accept and not run as meant, once the copies are there and the pruned objects are gone. */
export async function outcomeFindings(
  context: Context,
  { target, desired }: Pick<Drafted, "target" | "desired">,
  { copies, pruned }: { copies: CopyStep[]; pruned: ObjectRef[] },
  confinement: Confinement | undefined,
): Promise<Findings> {
  const [{ cluster }, { stack }] = [context, target];
  const copied = copies.flatMap(({ copy, source }) =>
    source ? { object: outlineOf(copy, stack, source), file: "", lineOf: () => undefined } : [],
  );
  const manifests = [...desired.map(({ manifest }) => manifest), ...copied];
  const [warnings, hosts] = await Promise.all([
    findWarnings(cluster, manifests, { environment: stack.name, namespace: stack.namespace, pruned }),
    takenHosts(cluster, { stack, manifests, pruned, confinement }),
  ]);
  const elsewhere = confinement ? hostsElsewhereBlockers(context, target, manifests) : [];
  return { warnings: [...warnings, ...hosts.warnings], blockers: [...hosts.blockers, ...elsewhere] };
}

/** For a plan that is blocked already: the blockers of the steps that it did not reach. */
export async function blockersAhead(
  context: Context,
  planned: Drafted,
  refused: Refused[],
  { housed, confinement }: { housed: boolean; confinement: Confinement | undefined },
): Promise<Partial<Findings>> {
  if (planned.rendered.unfilled) return {};
  if (!housed) {
    const manifests = [...planned.desired, ...refused].map(({ manifest }) => manifest);
    return { blockers: await checkUnplanned(context.cluster, manifests, { rights: false }) };
  }
  const desired = [...planned.desired, ...refused.filter(({ isOutOfReach }) => !isOutOfReach)];
  // Its warnings would be about the objects that could not be read.
  return {
    blockers: (await outcomeFindings(context, { ...planned, desired }, effectsOf(planned), confinement)).blockers,
  };
}
