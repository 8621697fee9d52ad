import { uniqueName } from "@/lib/model/cluster-names";
import { shownComponents } from "@/lib/model/component-words";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { goPath } from "@/lib/model/go";

/** A code span that no text can break out of. */
function code(text: string): string {
  const line = text.replace(/\s+/g, " ");
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return longest > 0 || line === "" ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function address(text: string): string {
  return /^https?:\/\/[^\s<>]+$/i.test(text) ? `<${text}>` : code(text);
}

function item(label: string, value: string | null): string[] {
  return value ? [`- **${label}:** ${value}`] : [];
}

function nested(label: string, values: string[]): string[] {
  return values.length > 0 ? [`- **${label}:**`, ...values.map((value) => `  - ${code(value)}`)] : [];
}

/** What somebody needs to reproduce a bug, as Markdown. */
export function bugReport(environment: EnvironmentDetail, page: string): string {
  const { name, url, project, branch, commit, commitMessage, revision, status, workloads, parameters, problems } =
    environment;
  return [
    ...item("Environment", `[${name}](${page}), revision ${revision}, ${status}`),
    ...item("Cluster", environment.cluster ?? null),
    ...item("Link", url && environment.managed ? address(new URL(goPath(uniqueName(environment)), page).href) : null),
    ...item("Address", url && address(url)),
    ...item("Project", project && code(project)),
    ...item("Branch", branch && code(branch)),
    ...item("Commit", commit && (commitMessage ? `${code(commit)} ${code(commitMessage)}` : code(commit))),
    ...nested(
      "Components",
      shownComponents(environment).map((each) => `${each.name} ${each.branch} ${each.commit}`),
    ),
    ...nested("Images", [...new Set(workloads.flatMap((workload) => workload.images))]),
    ...nested(
      "Parameters",
      Object.entries(parameters).map(([key, value]) => `${key}=${value}`),
    ),
    ...nested(
      "Problems",
      problems.map((problem) => problem.message),
    ),
    "",
  ].join("\n");
}
