import { z } from "zod";
import { didYouMean } from "@/lib/manifests/suggest";
import { toOffshootError } from "@/lib/model/error";
import { checkLabels, parseSelector } from "@/lib/model/selector";
import { durationSuchAs, reportIssue, listOf, section, textThat } from "./fields";
import { DNS_LABEL } from "@/lib/sources/names";

interface Rule {
  /** Patterns for the label's value or the namespace's name, with `*` and `?`. */
  match: string[];
  exclude: string[];
  project?: string;
}
/** One environment for each value of a label in a shared namespace. */
export type GroupRule = Rule & { namespace: string; groupBy: string };
/** One environment for each namespace that a selector finds. */
export type NamespaceRule = Rule & { namespaceSelector: string };
export type DiscoverRule = GroupRule | NamespaceRule;

const Patterns = listOf(
  textThat(
    (text) => /^[-\w.*?]{1,100}$/.test(text) && text.split("*").length <= 6,
    "a name or a pattern",
    'Write a name, with up to five * for any text and ? for one character, such as "review-*". It is no regular expression.',
  ),
).default([]);

function checkedBy(check: (text: string) => unknown, what: string): z.ZodString {
  return z.string().superRefine((text, context) => {
    try {
      if (text.trim() !== "") return void check(text);
      reportIssue(context, [], "is empty", { fix: `Write ${what}.` });
    } catch (error) {
      const { message, fix } = toOffshootError(error);
      reportIssue(context, [], `is not ${what}`, { fix: `${message} ${fix}` });
    }
  });
}

const forms = "Write {namespace: review, groupBy: app} or {namespaceSelector: purpose=preview}.";

const RuleConfig = section({
  namespace: textThat(
    (text) => DNS_LABEL.test(text) && !text.startsWith("kube-"),
    "a namespace that can have review environments",
    "Name one namespace, and none that starts with kube-.",
  ).optional(),
  groupBy: checkedBy((key) => checkLabels({ [key]: "" }), "a label's key, such as app")
    .optional()
    .describe("The label whose values tell environments apart in a shared namespace."),
  namespaceSelector: checkedBy(parseSelector, "a label selector, such as purpose=preview")
    .optional()
    .describe("A label selector. Each namespace that it finds is an environment."),
  match: Patterns.describe("Patterns with * and ?, one of which the value or namespace must fit."),
  exclude: Patterns.describe("Patterns that it must not fit. They also hold against other rules."),
  project: z.string().optional(),
}).transform(({ namespace, groupBy, namespaceSelector, match, exclude, project }, context): DiscoverRule => {
  const rule = { match, exclude, project };
  if (namespaceSelector !== undefined && (namespace ?? groupBy) === undefined) return { ...rule, namespaceSelector };
  if (namespaceSelector !== undefined || namespace === undefined || groupBy === undefined)
    reportIssue(context, [], "needs either namespace with groupBy, or namespaceSelector", { fix: forms });
  return { ...rule, namespace: namespace ?? "", groupBy: groupBy ?? "" };
});

export const DiscoverConfig = z.array(RuleConfig).default([]);

export function checkRuleProjects(
  { projects, discover }: { projects: object; discover: DiscoverRule[] },
  context: z.RefinementCtx,
): void {
  const names = Object.keys(projects);
  discover.forEach(({ project }, index) => {
    if (project === undefined || names.includes(project)) return;
    reportIssue(context, ["discover", index, "project"], `is ${JSON.stringify(project)}, which is not a project`, {
      fix: `${didYouMean(project, names)}Add it under \`projects\`, or leave it out.`,
    });
  });
}

const Time = durationSuchAs("14d");

/** The top-level `stale`: how long it takes until an environment is in the clean-up queue. */
export const StaleConfig = section({
  notDeployedFor: Time.default("14d").describe("By default 14d."),
  failedFor: Time.default("3d").describe("By default 3d."),
}).prefault({});
export type StaleConfig = z.output<typeof StaleConfig>;
