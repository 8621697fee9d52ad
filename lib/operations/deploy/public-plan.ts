import { allComponents, componentKey } from "@/lib/model/component-commits";
import type { Plan } from "@/lib/model/plan";
import type { Findings, Problem } from "@/lib/model/problem";
import { copySource } from "@/lib/stack/copies/copy";
import { withCopies } from "@/lib/stack/copies/present";
import { digestOf, present, type Presentation } from "@/lib/stack/plan/present";
import type { Desired } from "@/lib/stack/prepare/prepare";
import type { Redactor } from "@/lib/stack/redactor";
import { wantedCopies } from "./copies";
import type { Drafted } from "./draft";
import { describeEnvChanges } from "./env";
import { describeAwaited } from "./image-problems";
import { unapprovedCommit } from "./trust";

function presentProblems(problems: Problem[], redactor: Redactor): Problem[] {
  const distinct = new Map(problems.map((found) => [JSON.stringify([found.message, found.file, found.line]), found]));
  return [...distinct.values()]
    .sort((a, b) => (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0))
    .map((found) => redactor.problem({ ...found, file: found.file || undefined }));
}

/** The plan as people see it. `all` is `desired` and the environment's own namespace. */
export async function publicPlan(
  { target, rendered, decisions, removals, copies, images, redactor, key }: Drafted,
  all: Desired[],
  findings: Findings,
  isGiven: Presentation["isGiven"],
  signal?: AbortSignal,
): Promise<Plan> {
  const { stack, record, projectName, branch } = target;
  const { commit, source, components } = rendered;
  const unapproved = unapprovedCommit(target, rendered);
  const steps = [...decisions, ...removals];
  const shown = await present(steps, { stack, redactor, isGiven, signal });
  if (record?.intent === "sleeping") shown.summary.push(`Wakes ${stack.name}, which is asleep.`);
  shown.summary.unshift(...describeEnvChanges(target, rendered));
  const { awaited = [] } = images;
  shown.summary.unshift(...describeAwaited(awaited, images.digests).map((sentence) => redactor.text(sentence)));
  // Only which copies there are counts, since rotation and other environments change them at any time.
  const subject = [
    stack.name,
    stack.namespace,
    commit,
    ...wantedCopies(target).map(copySource),
    ...awaited,
    ...allComponents(rendered).map(componentKey),
    ...(rendered.env ? [JSON.stringify(rendered.env)] : []),
  ];
  return {
    environment: stack.name,
    namespace: stack.namespace,
    project: projectName,
    branch,
    commit,
    previousCommit: record?.commit ?? null,
    ...(components && { source, components }),
    ...(record?.components && { previousComponents: allComponents(record) }),
    launch: !record,
    ...(unapproved && { needsApproval: true }),
    ...(unapproved && unapproved !== commit && { forkCommit: unapproved }),
    digest: await digestOf(key, subject, all, steps),
    ...withCopies(shown, copies.steps, stack),
    warnings: presentProblems(findings.warnings, redactor),
    blockers: presentProblems(findings.blockers, redactor),
  };
}
