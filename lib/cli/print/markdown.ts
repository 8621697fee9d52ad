import { linkOf } from "@/lib/cli/addresses";
import { commitsMarkdown } from "@/lib/model/markdown";
import { objectLabel } from "@/lib/model/names";
import { ALLOW_ADVICE, awaitsConsent, describeCreated, type Change, type Plan } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Result } from "@/lib/model/request";
import { count } from "@/lib/model/text";
import { printField } from "./diff";
import { type FailureDocument, succeeded } from "./result";
import { code, fenced, prose, fitInBytes } from "./markdown-text";
import { inOrder, countActions, titleOfPlan } from "./plan";
import { place } from "./problem";
import { styleFor } from "./style";

/** A comment on GitHub takes 65,536 characters. Each part has a share, so that a long one crowds out no other. */
const room = {
  problems: 12_000,
  allow: 4000,
  summary: 4000,
  commits: 5000,
  warnings: 7000,
  changes: 12_000,
  fields: 18_000,
};
const linesOfOneObject = 40;

const plain = styleFor({}, {});

const paragraphs = (...parts: (string | false)[]): string => parts.filter(Boolean).join("\n\n");

function problemBlock(problem: Problem): string {
  const where = [problem.object ?? "", place(problem)].filter(Boolean).map(code).join(", ");
  return paragraphs(
    `${prose(problem.message)}${where && ` (${where})`}`,
    problem.evidence.length > 0 && fenced("text", problem.evidence, 8),
    problem.fix !== "" && `**Fix:** ${prose(problem.fix)}`,
  );
}

function problemSection(title: string, problems: Problem[], bytes: number): string | false {
  const noun = title.toLowerCase();
  return (
    problems.length > 0 &&
    paragraphs(`#### ${title}s`, fitInBytes(problems, problemBlock, { bytes, noun, between: "\n\n---\n\n" }))
  );
}

function changeLine(change: Change): string {
  const tags = [
    awaitsConsent(change) && `**needs ${code(String(change.consent))}**`,
    change.losesData && "**loses data**",
  ];
  const notes = [...tags, prose(change.consequences.join("; "))].filter(Boolean).join(" · ");
  return `- ${change.action} ${code(objectLabel(change))}${notes && `: ${notes}`}`;
}

function fieldsBlock(change: Change): string {
  const lines = change.fields.flatMap((field) => {
    const [path = "", ...values] = printField(field, plain);
    // A forge colours a line by its first character, so the terminal's indentation comes off.
    return [`@@ ${path.replace(/\s+/g, " ")} @@`, ...values.map((line) => line.slice(2))];
  });
  return paragraphs(code(objectLabel(change)), fenced("diff", lines, linesOfOneObject));
}

function changeSection(changes: Change[]): string | false {
  const shown = inOrder(changes).filter(({ action }) => action !== "unchanged");
  const withFields = shown.filter(({ fields }) => fields.length > 0);
  return (
    shown.length > 0 &&
    paragraphs(
      "#### Changes",
      fitInBytes(shown, changeLine, { bytes: room.changes, noun: "change" }),
      withFields.length > 0 &&
        paragraphs(
          `<details><summary>Fields of ${count(withFields.length, "object")}</summary>`,
          fitInBytes(withFields, fieldsBlock, { bytes: room.fields, noun: "object", between: "\n\n" }),
          "</details>",
        ),
    )
  );
}

type Body = Pick<Plan, "changes" | "warnings" | "allowYaml" | "commits"> & { summary?: string[] };

function body({ changes, summary = [], warnings, allowYaml, commits }: Body, problems: string | false): string {
  return paragraphs(
    countActions(changes, plain),
    problems,
    allowYaml !== undefined &&
      paragraphs(ALLOW_ADVICE, fenced("yaml", [allowYaml.trimEnd().slice(0, room.allow)], 200)),
    fitInBytes(summary, (sentence) => `- ${prose(sentence)}`, { bytes: room.summary, noun: "consequence" }),
    commits !== undefined && paragraphs("#### What changed", commitsMarkdown(commits, room.commits)),
    problemSection("Warning", warnings, room.warnings),
    changeSection(changes),
  );
}

export function planMarkdown(plan: Plan, title: string = titleOfPlan(plan)): string {
  const blocked = plan.blockers.length > 0;
  return paragraphs(
    `### ${prose(title)}`,
    body(plan, problemSection("Blocker", plan.blockers, room.problems)),
    prose(describeCreated(plan) ?? ""),
    blocked ? `**${count(plan.blockers.length, "blocker")}.** Nothing was changed.` : `Plan ${code(plan.digest)}`,
  );
}

/** Only a web address becomes a link, and it shows where it leads. */
function link(url: string | null): string | false {
  if (!url) return false;
  const address = URL.canParse(url) ? new URL(url).href : "";
  return /^https?:\/\/[^\s<>`]{1,1000}$/.test(address) ? `<${address}>` : code(url);
}

export function resultMarkdown(result: Result): string {
  const { environment, status, revision, operation } = result;
  const tornDown = operation.type === "teardown";
  const ending =
    operation.outcome === "superseded" ? "a newer operation took over" : succeeded(result) ? status : "failed";
  return paragraphs(
    `### ${code(environment)}${tornDown ? "" : ` at revision ${revision}`}: ${ending}`,
    !tornDown && link(linkOf(environment, result.url)),
    body(result, problemSection("Problem", result.problems, room.problems)),
  );
}

export function failureMarkdown(failure: FailureDocument): string {
  const { environment, error, problems } = failure;
  const said = problems.some(({ message }) => error.message.includes(message));
  return paragraphs(
    `### Offshoot stopped${environment ? ` at ${code(environment)}` : ""}`,
    !said && `${prose(error.message)} ${prose(error.fix)}`,
    body(failure, problemSection("Problem", problems, room.problems)),
  );
}

export function teardownsMarkdown(items: (Plan | Result | FailureDocument)[]): string {
  const write = (item: Plan | Result | FailureDocument): string => {
    if ("error" in item) return failureMarkdown(item);
    return "operation" in item ? resultMarkdown(item) : planMarkdown(item, `Tear down ${item.environment}`);
  };
  if (items.length === 0) return "There is nothing to tear down.";
  return fitInBytes(items, write, { bytes: 64_000, noun: "environment", between: "\n\n" });
}
