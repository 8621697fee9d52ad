import { allComponents } from "@/lib/model/component-commits";
import type { Comparison } from "@/lib/model/history";
import { describeMoves } from "@/lib/model/component-words";
import { objectLabel } from "@/lib/model/names";
import { ALLOW_ADVICE, awaitsConsent, describeCreated, type Action, type Change, type Plan } from "@/lib/model/plan";
import { count, enumerate, shortCommit } from "@/lib/model/text";
import { printCommits } from "./commits";
import { commitCell, printComponents } from "./components";
import { printField } from "./diff";
import { place, printProblems, printWarnings } from "./problem";
import { blocks, columnsOf, indent, wrap, type Style } from "./style";
import { fittedRows } from "./table";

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

/** A terminal gets this many routine changes of one action, if there are more than twice as many. */
const UNFOLDED = 30;
/** Past this many lines the first one has left the screen. */
const SCREENFUL = 40;

export interface Detail {
  /** Also lists unchanged objects and the whole of new ones, and folds nothing. */
  verbose?: boolean;
  /** Stands in for the usual first line. */
  title?: string;
}

export function inOrder(changes: Change[]): Change[] {
  return actions.flatMap((look) => changes.filter(({ action }) => action === look.action));
}

export function countActions(changes: Change[], style: Style): string {
  return actions
    .flatMap(({ action, colour }) => {
      const amount = changes.filter((change) => change.action === action).length;
      return amount > 0 ? style[colour](count(amount, action, action)) : [];
    })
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

/** The changes to sum up instead of listing. One that deletes, adopts or needs consent is always listed. */
function foldedOf(changes: Change[]): Change[] {
  const routine = changes.filter(
    (change) => /^(create|update|keep)$/.test(change.action) && !change.losesData && !change.consent,
  );
  return routine.length > 2 * UNFOLDED ? routine.slice(UNFOLDED) : [];
}

function describeFolded(folded: Change[]): string {
  const amounts = new Map<string, number>();
  for (const { kind } of folded) amounts.set(kind, (amounts.get(kind) ?? 0) + 1);
  const kinds = [...amounts].sort(([, a], [, b]) => b - a).map(([kind, amount]) => count(amount, kind, kind));
  return `… ${count(folded.length, "more", "more")} to ${folded[0]?.action}: ${enumerate(kinds)}. --verbose lists them.`;
}

function printList(changes: Change[], given: Style, { verbose = false, home }: Detail & { home?: string }): string[] {
  const style = { ...given, folds: given.folds && !verbose };
  const shown = actions.flatMap((look) => {
    const all = changes.filter(({ action }) => action === look.action && (verbose || action !== "unchanged"));
    const folded = new Set(style.folds ? foldedOf(all) : []);
    const listed = all.filter((change) => !folded.has(change));
    return listed.map((change) => ({ change, ...look, folded: change === listed.at(-1) ? [...folded] : [] }));
  });
  const headings = fittedRows(
    shown.map(({ change, mark, colour }) => [
      style[colour](`${mark} ${change.action}`),
      style.bold(objectLabel(change)) +
        (home && change.namespace && change.namespace !== home ? ` in ${change.namespace}` : ""),
      awaitsConsent(change) ? style.yellow(`needs ${change.consent}`) : change.losesData ? style.red("loses data") : "",
      change.file ? style.dim(place(change)) : "",
    ]),
    style,
    { dispensable: [3] },
  );
  return shown.flatMap(({ change, folded }, index) => [
    ...(headings[index] ?? []),
    ...indent(printBody(change, style, verbose), "    "),
    ...(folded.length > 0 ? wrap(describeFolded(folded), style, 0).map(style.dim) : []),
  ]);
}

function headline(title: string, changes: Change[], style: Style): string[] {
  const parts = [style.bold(title), countActions(changes, style)].filter(Boolean);
  return columnsOf(parts.join("   ")) > style.width ? parts : [parts.join("   ")];
}

export function titleOfPlan(plan: Plan): string {
  const { environment, namespace, launch, commit, previousCommit } = plan;
  const housed = namespace && namespace !== environment ? `${environment} in namespace ${namespace}` : environment;
  const where = plan.cluster ? `${housed} on cluster ${plan.cluster}` : housed;
  const moves = describeMoves(plan);
  if (moves) return launch ? `Launch ${where} at ${moves}` : `Deploy ${moves} to ${where}`;
  if (commit === null || plan.components) return `${launch ? "Launch" : "Deploy"} ${where}`;
  if (launch) return `Launch ${where} at ${shortCommit(commit)}`;
  const over = previousCommit !== null && previousCommit !== commit ? ` over ${shortCommit(previousCommit)}` : "";
  return `Deploy ${shortCommit(commit)}${over} to ${where}`;
}

/** Consequences, then commits, then deletions, then the rest. */
export function printChanges(plan: Plan, style: Style, detail: Detail = {}): string[] {
  const head = blocks(
    headline(detail.title ?? titleOfPlan(plan), plan.changes, style),
    plan.summary.flatMap((sentence) => wrap(sentence, style, 0)),
    indent(printComponents(allComponents(plan), style)),
  );
  const list = printList(plan.changes, style, { ...detail, home: plan.namespace });
  const commits = printCommits(plan.commits, { ...style, folds: style.folds && !detail.verbose });
  // A question may follow, and what it asks about must be in sight.
  return blocks(
    head,
    commits,
    list,
    commits.length + list.length > SCREENFUL && Number.isFinite(style.width) ? head : [],
  );
}

/** The YAML is neither wrapped nor indented, so that it can be pasted. */
export function printAllow({ allowYaml }: Pick<Plan, "allowYaml">, style: Style): string[] {
  return allowYaml ? [...wrap(ALLOW_ADVICE, style, 0), "", ...allowYaml.trimEnd().split("\n")] : [];
}

export function printPlan(plan: Plan, style: Style, detail: Detail = {}): string[] {
  return blocks(
    printChanges(plan, style, detail),
    printWarnings(plan.warnings, style),
    printProblems(plan.blockers, style),
    printAllow(plan, style),
  );
}

export function printTeardown(plan: Plan, style: Style): string[] {
  return printPlan(plan, { ...style, folds: false }, { title: `Tear down ${plan.environment}` });
}

/** The last lines of a plan that was shown and not applied: what to do next. */
export function printVerdict(plan: Plan, style: Style): string[] {
  const created = describeCreated(plan);
  const said = created ? wrap(created, style, 0) : [];
  const nothing = created ? "Nothing else was changed." : "Nothing was changed.";
  if (plan.blockers.length > 0) return [...said, style.red(`${count(plan.blockers.length, "blocker")}. ${nothing}`)];
  const consents = [...new Set(plan.changes.filter(awaitsConsent).map(({ consent }) => String(consent)))];
  return [
    ...(consents.length > 0 ? [style.yellow(`This needs your consent: add ${enumerate(consents)}.`)] : []),
    ...said,
    style.dim(`${nothing} To do exactly this, or else nothing, use`),
    style.dim(`  --plan ${plan.digest}`),
  ];
}

export function printComparison({ from, to, changes }: Comparison, style: Style, detail: Detail = {}): string[] {
  const side = (one: Comparison["from"]): string => {
    const commits = commitCell(one, one === from ? to : from, Infinity);
    return `${one.environment}@${one.revision}${commits && ` (${commits})`}`;
  };
  return blocks(
    headline(`From ${side(from)} to ${side(to)}`, changes, style),
    changes.every(({ action }) => action === "unchanged") ? ["They are the same."] : [],
    printList(changes, style, detail),
  );
}
