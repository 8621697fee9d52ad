import type { Comparison } from "@/lib/model/history";
import { awaitsConsent, objectLabel, type Action, type Change, type Plan } from "@/lib/model/plan";
import { count, enumerate, shortCommit } from "@/lib/model/text";
import { printField } from "./diff";
import { place, printProblems, printWarnings } from "./problem";
import { blocks, indent, table, wrap, type Style } from "./style";

/** In the order in which they are shown: what destroys comes first. */
const actions: { action: Action; mark: string; colour: "red" | "yellow" | "green" | "magenta" | "dim" }[] = [
  { action: "delete", mark: "-", colour: "red" },
  { action: "replace", mark: "±", colour: "red" },
  { action: "adopt", mark: "»", colour: "magenta" },
  { action: "patch", mark: "~", colour: "magenta" },
  { action: "update", mark: "~", colour: "yellow" },
  { action: "create", mark: "+", colour: "green" },
  { action: "keep", mark: "=", colour: "dim" },
  { action: "unchanged", mark: "=", colour: "dim" },
];

export interface Detail {
  /** Also lists unchanged objects, and the whole of new ones. */
  verbose?: boolean;
  /** Stands in for the usual first line. */
  title?: string;
}

export function inOrder(changes: Change[]): Change[] {
  return actions.flatMap((look) => changes.filter(({ action }) => action === look.action));
}

export function tally(changes: Change[], style: Style): string {
  return actions
    .map(({ action, colour }) => ({
      action,
      colour,
      amount: changes.filter((change) => change.action === action).length,
    }))
    .filter(({ amount }) => amount > 0)
    .map(({ action, colour, amount }) => style[colour](`${amount} ${action}`))
    .join(" · ");
}

function printBody(change: Change, style: Style, verbose: boolean): string[] {
  const consequences = change.consequences.flatMap((text) => wrap(text, style, 4));
  const manager = change.managedBy;
  const yaml = verbose && change.yaml ? change.yaml.trimEnd().split("\n") : [];
  return [
    ...consequences.map((line) => (change.losesData ? style.red(line) : style.cyan(line))),
    ...(manager && !change.consequences.join().includes(manager) ? [`Managed by ${manager}`] : []),
    ...change.fields.flatMap((field) => printField(field, style)),
    ...yaml.map((line) => style.green(`+ ${line}`)),
  ];
}

function printList(changes: Change[], style: Style, { verbose = false, home }: Detail & { home?: string }): string[] {
  const shown = actions.flatMap((look) =>
    changes
      .filter(({ action }) => action === look.action && (verbose || action !== "unchanged"))
      .map((change) => ({ change, ...look })),
  );
  const headings = table(
    shown.map(({ change, mark, colour }) => [
      style[colour](`${mark} ${change.action}`),
      style.bold(objectLabel(change)) +
        (home && change.namespace && change.namespace !== home ? ` in ${change.namespace}` : ""),
      awaitsConsent(change) ? style.yellow(`needs ${change.consent}`) : change.losesData ? style.red("loses data") : "",
      change.file ? style.dim(place(change)) : "",
    ]),
  );
  return shown.flatMap(({ change }, index) => [
    headings[index] ?? "",
    ...indent(printBody(change, style, verbose), "    "),
  ]);
}

export function titleOf({ environment, namespace, launch, commit, previousCommit }: Plan): string {
  const where = namespace && namespace !== environment ? `${environment} in namespace ${namespace}` : environment;
  if (commit === null) return `${launch ? "Launch" : "Deploy"} ${where}`;
  if (launch) return `Launch ${where} at ${shortCommit(commit)}`;
  const over = previousCommit !== null && previousCommit !== commit ? ` over ${shortCommit(previousCommit)}` : "";
  return `Deploy ${shortCommit(commit)}${over} to ${where}`;
}

/** Consequences, then deletions, then the rest. */
export function printChanges(plan: Plan, style: Style, detail: Detail = {}): string[] {
  return blocks(
    [`${style.bold(detail.title ?? titleOf(plan))}   ${tally(plan.changes, style)}`.trimEnd()],
    plan.summary.flatMap((sentence) => wrap(sentence, style, 0)),
    printList(plan.changes, style, { ...detail, home: plan.namespace }),
  );
}

export function printPlan(plan: Plan, style: Style, detail: Detail = {}): string[] {
  return blocks(
    printChanges(plan, style, detail),
    printWarnings(plan.warnings, style),
    printProblems(plan.blockers, style),
  );
}

export function printTeardown(plan: Plan, style: Style): string[] {
  return printPlan(plan, style, { title: `Tear down ${plan.environment}` });
}

/** What a plan that was only shown leaves to do. */
export function printVerdict(plan: Plan, style: Style): string[] {
  if (plan.blockers.length > 0) return [style.red(`${count(plan.blockers.length, "blocker")}. Nothing was changed.`)];
  const consents = [...new Set(plan.changes.filter(awaitsConsent).map(({ consent }) => String(consent)))];
  return [
    ...(consents.length > 0 ? [style.yellow(`This needs your consent: add ${enumerate(consents)}.`)] : []),
    style.dim("Nothing was changed. To do exactly this, or else nothing, use"),
    style.dim(`  --plan ${plan.digest}`),
  ];
}

export function printComparison({ from, to, changes }: Comparison, style: Style, detail: Detail = {}): string[] {
  const side = ({ environment, revision, commit }: Comparison["from"]): string =>
    `${environment}@${revision}${commit ? ` (${shortCommit(commit)})` : ""}`;
  return blocks(
    [`${style.bold(`From ${side(from)} to ${side(to)}`)}   ${tally(changes, style)}`.trimEnd()],
    changes.every(({ action }) => action === "unchanged") ? ["They are the same."] : [],
    printList(changes, style, detail),
  );
}
