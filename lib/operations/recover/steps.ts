import { traitsOf } from "@/lib/kube/kinds";
import { numberAt } from "@/lib/kube/path";
import { allComponents, headOf } from "@/lib/model/component-commits";
import { changesCluster, HIDDEN, type Plan } from "@/lib/model/plan";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import { asCompleted } from "@/lib/operations/clone/steps";
import type { Context } from "@/lib/operations/context";
import type { Drafted, Rendered } from "@/lib/operations/deploy/draft";
import type { Target } from "@/lib/operations/target";
import { isHookManifest } from "@/lib/stack/hooks/plan";
import type { Decision } from "@/lib/stack/plan/step";

/** The commits of a recovery that its leftover is known not to have run. */
export function commitsSinceLoss({ leftover }: Target, rendered: Rendered): string[] {
  const { commit, commits = {} } = leftover?.provenance ?? {};
  const ran = [commit, ...Object.values(commits)].flatMap((each) => each ?? []);
  const runs = rendered.components ? allComponents(rendered).map(headOf) : [rendered.commit ?? []].flat();
  return ran.length > 0 ? runs.filter((each) => !ran.includes(each)) : [];
}

/** A Job that is gone may have seeded the data, so it runs only if a newer commit has evidently brought it. */
export function withoutPastJobs(
  decisions: Decision[],
  { target, rendered, key }: Pick<Drafted, "target" | "rendered" | "key">,
  now: number,
): Decision[] {
  if (target.leftover?.unfinished === "before") return decisions;
  const commits = commitsSinceLoss(target, rendered);
  return decisions.map((decision) => {
    const { ref, action, manifest, body } = decision;
    if (action !== "create" || !traitsOf(ref).runsOnce || isHookManifest(manifest)) return decision;
    const leavesNoTrace =
      target.leftover?.provenance?.cloned || numberAt(body, ["spec", "ttlSecondsAfterFinished"]) !== undefined;
    const isNew = commits.some((commit) => !leavesNoTrace || JSON.stringify(body.spec).includes(shortCommit(commit)));
    return isNew ? decision : asCompleted(decision, key, now, "Is taken to have run before the record was lost");
  });
}

/** A hold and the variables over the manifests went with the record, so only a person may change or wake a leftover. */
export function unattendedBlockers({ actor }: Context, { target, decisions, removals }: Drafted): Problem[] {
  const { leftover, stack } = target;
  if (!leftover || !actor.unattended) return [];
  if (!leftover.asleep && ![...decisions, ...removals].some(changesCluster)) return [];
  const message = `${stack.name} has lost its record, and an automatic launch would ${leftover.asleep ? "wake" : "change"} it.`;
  const fix = leftover.provenance?.brought
    ? "Run its last deploy again, which brought files, images or values."
    : "Use Recover in Clean-up, or launch it by hand.";
  return [problem({ code: "leftover", message, fix })];
}

/** The parameters whose values may be in the leftover's objects, and are nowhere else. */
function lostSecrets({ leftover, project }: Target): string[] {
  const declared = Object.entries(project?.parameters ?? {}).filter(([, { type }]) => type === "secret");
  return leftover?.provenance ? (leftover.provenance.withheld ?? []) : declared.map(([name]) => name);
}

/** What a recovery would overwrite because the values that a deploy was given went with the record. */
export function lostParameterFindings(
  { guard }: Context,
  { parameters, secrets }: DeployRequest,
  { target, decisions, removals }: Drafted,
): Partial<Findings> {
  const { leftover, project, stack } = target;
  const changed = [...decisions, ...removals].filter((step) => step.live && !step.phases && changesCluster(step));
  if (!leftover) return {};
  const given = new Map(Object.entries({ ...parameters, ...secrets }));
  // The placeholder stands for the stored value, and there is none.
  const isMissing = (name: string): boolean => (given.get(name) ?? HIDDEN) === HIDDEN;
  // Without provenance only the live objects can show that no value was given, and a hook or a new object has none.
  const mayHaveSecrets =
    leftover.provenance !== undefined ||
    changed.some(({ ref }) => ref.kind === "Secret") ||
    decisions.some(({ action, phases }) => action === "create" || phases !== undefined);
  const blockers = (mayHaveSecrets ? lostSecrets(target).filter(isMissing) : []).map((name) =>
    problem({
      code: "lost-parameter",
      field: name,
      message: `The value of ${name} was lost with the record, and ${stack.name} would go on without it.`,
      fix: `Give ${name} again, or give it as empty.`,
    }),
  );
  const isGuessed = !leftover.provenance && changed.length > 0;
  const unknown = isGuessed ? Object.keys(project?.parameters ?? {}).filter(isMissing) : [];
  if (blockers.length > 0 || unknown.length === 0) return { blockers };
  const guess = problem({
    code: "lost-parameter",
    message: `What ${stack.name} had for ${enumerate(unknown)} was lost with its record, and the defaults may be what changes it.`,
    fix: "Launch its branch, look at the changes in the preview, and give the values that it had.",
  });
  return guard ? { blockers: [guess] } : { warnings: [guess] };
}

/** The plan as a recovery's. No revision says which live values are secret, so none is shown if any may be. */
export function asRecovery(plan: Plan, target: Target): Plan {
  const { leftover, stack } = target;
  if (!leftover) return plan;
  const summary = [
    `Recovers ${stack.name}, whose record was lost, with its volumes and generated passwords.`,
    ...(leftover.unfinished ? ["Its install never finished, and is made again."] : []),
    ...plan.summary,
    ...(leftover.asleep ? [`Wakes ${stack.name}, which is asleep.`] : []),
    "Its history and lifetime start anew, with no hold or pin.",
  ];
  const hides = lostSecrets(target).length > 0;
  const changes = plan.changes.map((change) => ({
    ...change,
    fields: change.fields.map((field) =>
      hides && field.before !== null ? { ...field, before: HIDDEN, hidden: true } : field,
    ),
  }));
  return { ...plan, recovers: true, summary, changes };
}
