import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import type { Expected } from "./verdict";

export const MOST_WORKFLOWS = 100;
/** A larger file is not read. */
const MAX_WORKFLOW_BYTES = 512 * 1024;

const Names = z
  .union([z.string().transform((name) => [name]), z.array(z.string())])
  .optional()
  .catch(undefined);

const Filters = z
  .object({
    branches: Names,
    "branches-ignore": Names,
    tags: Names,
    "tags-ignore": Names,
    paths: Names,
    "paths-ignore": Names,
    types: Names,
  })
  .catch({});
type Filters = z.infer<typeof Filters>;

const WorkflowFile = z.object({
  name: z.string().catch(""),
  on: z.preprocess(
    (on) =>
      typeof on === "string" || Array.isArray(on) ? Object.fromEntries([on].flat().map((event) => [event, {}])) : on,
    z.object({ push: Filters.optional(), pull_request: Filters.optional() }),
  ),
});

/** A pipeline that a commit's own files define. */
export interface Workflow {
  on: z.infer<typeof WorkflowFile>["on"];
  reportsAs: Expected;
}

/** Where a forge looks for workflows, of which the first folder that has any counts, and what it calls their runs. */
export interface WorkflowLayout {
  folders: string[];
  reportsAs(path: string, name: string): Expected;
}

/** What happened to a commit. A fork's was pushed to no branch of this repository. */
export interface Trigger {
  pushedTo?: string;
  request?: { targetBranch?: string };
}

/** `maybe`: it depends on what cannot be told from here, such as the files that a push changed. */
type Chance = "yes" | "maybe" | "no";

export function isWorkflowFile(name: string, bytes: number): boolean {
  return /\.ya?ml$/.test(name) && bytes <= MAX_WORKFLOW_BYTES;
}

/** A file that is no workflow gives nothing. */
export function parseWorkflow(layout: WorkflowLayout, path: string, text: string): Workflow[] {
  try {
    // Failsafe keeps a branch such as 1.10 as text.
    const { name, on } = WorkflowFile.parse(parse(text, { schema: "failsafe", uniqueKeys: false, logLevel: "error" }));
    return [{ on, reportsAs: layout.reportsAs(path, name) }];
  } catch {
    return [];
  }
}

export async function workflowsInCheckout(layout: WorkflowLayout, checkout: string): Promise<Workflow[]> {
  for (const folder of layout.folders) {
    const entries = await readdir(join(checkout, folder), { withFileTypes: true }).catch(() => []);
    if (entries.length === 0) continue;
    const workflows: Workflow[] = [];
    for (const { name } of entries.filter((entry) => entry.isFile()).slice(0, MOST_WORKFLOWS)) {
      const file = join(checkout, folder, name);
      if (isWorkflowFile(name, (await stat(file)).size))
        workflows.push(...parseWorkflow(layout, `${folder}/${name}`, await readFile(file, "utf8")));
    }
    return workflows;
  }
  return [];
}

/** Names, and names that end in `*` or `**`, are understood. No pattern becomes a regular expression, since a branch writes it. */
function matches(pattern: string, branch: string): Chance {
  const [start = ""] = pattern.split(/[*?+[{\\]/, 1);
  const wildcard = pattern.slice(start.length);
  if (wildcard === "") return branch === start ? "yes" : "no";
  if (wildcard !== "*" && wildcard !== "**") return "maybe";
  return branch.startsWith(start) && (wildcard === "**" || !branch.includes("/", start.length)) ? "yes" : "no";
}

const opposite = { yes: "no", maybe: "maybe", no: "yes" } as const;

/** The last pattern that matches decides, and one with `!` excludes. */
function isListed(patterns: string[], branch: string): Chance {
  return patterns.reduce<Chance>((before, pattern) => {
    const then = pattern.startsWith("!") ? "no" : "yes";
    const match = matches(pattern.replace(/^!/, ""), branch);
    return match === "yes" ? then : match === "no" || before === then ? before : "maybe";
  }, "no");
}

function chanceOfEvent(filters: Filters, branch: string | undefined): Chance {
  const { branches, "branches-ignore": ignored, types } = filters;
  const chances: Chance[] = [];
  if (branches) chances.push(branch ? isListed(branches, branch) : "maybe");
  else if (ignored) chances.push(branch ? opposite[isListed(ignored, branch)] : "maybe");
  else if (filters.tags || filters["tags-ignore"]) chances.push("no");
  if (filters.paths || filters["paths-ignore"]) chances.push("maybe");
  // Which of the two brought this commit is not known.
  const actions = ["opened", "synchronize"].filter((action) => types?.includes(action) ?? true);
  if (actions.length < 2) chances.push(actions.length === 0 ? "no" : "maybe");
  return (["no", "maybe"] as const).find((chance) => chances.includes(chance)) ?? "yes";
}

/** The workflows that must run for a commit, and those that may. */
export function triggered(workflows: Workflow[], { pushedTo, request }: Trigger): Record<"yes" | "maybe", Expected[]> {
  const found: Record<"yes" | "maybe", Expected[]> = { yes: [], maybe: [] };
  for (const { on, reportsAs } of workflows) {
    const chances = [
      on.push && pushedTo && chanceOfEvent(on.push, pushedTo),
      on.pull_request && request && chanceOfEvent(on.pull_request, request.targetBranch),
    ];
    const chance = (["yes", "maybe"] as const).find((each) => chances.includes(each));
    if (chance) found[chance].push(reportsAs);
  }
  return found;
}
