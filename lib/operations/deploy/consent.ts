import { OffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { awaitsConsent, type Change, type Plan } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import type { DeployOptions } from "@/lib/model/request";
import { count, enumerate } from "@/lib/model/text";
import type { Project } from "@/lib/config/project";
import type { Consent, PlanStep } from "@/lib/stack/plan/step";

/** As an operation records it. */
export function consentFor({ ref }: PlanStep, consent: Consent): string {
  return `${consent} ${objectLabel(ref)}`;
}

export function isConsentGiven(step: PlanStep, consent: Consent, options: DeployOptions, project?: Project): boolean {
  const label = objectLabel(step.ref);
  if (options.consents?.includes(label)) return true;
  if (consent === "--adopt") return options.adopt === true;
  const standing = project?.consent.replace ?? false;
  if (options.replace || typeof standing === "boolean") return options.replace || standing === true;
  return standing.includes(label) || standing.includes(step.ref.kind);
}

function missingConsent(change: Change): Problem {
  const object = objectLabel(change);
  const { consent, consequences, fields, managedBy, file, line } = change;
  const replaces = change.action === "replace";
  const paths = fields.map(({ path }) => path);
  const message =
    consent === "--adopt"
      ? `${object} exists already, is managed by ${managedBy}, and differs in ${enumerate(paths, 3)}.`
      : `${object} must be replaced. It ${consequences[0]?.replace(/^Is/, "is")}.`;
  const fix =
    consent === "--adopt"
      ? `Take it over with --adopt${replaces ? " and --replace" : ""}, or give it another name. To set only some of its fields, annotate it with offshoot.dev/mode: patch.`
      : "Consent with --replace, or for good with consent.replace in offshoot.yaml.";
  return problem({ code: "consent-needed", object, message, evidence: consequences, fix, file, line });
}

export function refuseIfStale(plan: Plan, digest: string | undefined): void {
  if (digest === undefined || digest === plan.digest) return;
  throw new OffshootError({
    class: "conflict",
    code: "stale-plan",
    message: "The plan has changed since it was previewed, so nothing was done.",
    fix: "Look at the new plan, and go on with its digest.",
    plan,
  });
}

/** Throws unless the plan may be carried out. */
export function refuseUnlessClear(plan: Plan, digest: string | undefined): void {
  const consents = plan.changes.filter(awaitsConsent).map(missingConsent);
  const blocked = plan.blockers.length > 0;
  if (!blocked) refuseIfStale(plan, digest);
  const problems = [...plan.blockers, ...consents];
  const [first] = problems;
  if (!first) return;
  const others = problems.length > 1 ? ` And ${count(problems.length - 1, "other problem")}.` : "";
  throw new OffshootError({
    class: "blocked",
    code: blocked ? "blocked" : "consent-needed",
    message: `Nothing was changed. ${first.message}${others}`,
    fix: first.fix,
    problems,
    plan,
  });
}
