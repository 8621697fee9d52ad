import { stringify } from "yaml";
import type { Target } from "@/lib/operations/target";
import type { Findings, Problem } from "@/lib/model/problem";

type Allow = Record<string, string[] | undefined>;

const flags: Record<string, string> = {
  kinds: "--allow-kind",
  namespaces: "--allow-namespace",
  addresses: "--allow-address",
};

function merged(parts: Allow[]): Record<string, string[]> {
  const lists = new Map<string, Set<string>>();
  for (const [key, entries = []] of parts.flatMap((part) => Object.entries(part))) {
    for (const entry of entries) lists.set(key, (lists.get(key) ?? new Set<string>()).add(entry));
  }
  return Object.fromEntries([...lists].map(([key, entries]) => [key, [...entries]]));
}

/** A branch chooses the entries, so one that a shell would read is left to the YAML. */
function asFlags(allow: Record<string, string[]>): string {
  const pairs = Object.entries(allow).flatMap(([key, entries]) => entries.map((entry) => [flags[key], entry]));
  const isPlain = pairs.every(([flag, entry = ""]) => flag && /^\w[\w.:/@-]*$/.test(entry));
  return isPlain ? `# Or, without a project: ${pairs.flat().join(" ")}\n` : "";
}

/** The project's `allow` with all that these blockers ask for, so that it can take the place of the one in the file. */
export function allowBlock({ project }: Target, blockers: Problem[], served: boolean): string | undefined {
  const asked = merged(blockers.map(({ allow = {} }) => allow));
  if (Object.keys(asked).length === 0) return undefined;
  const write = (value: object): string => stringify(value, { lineWidth: 0 });
  if (project) return write({ projects: { [project.name]: { allow: merged([project.allow, asked]) } } });
  return served ? undefined : write({ allow: asked }) + asFlags(asked);
}

/** The `allow` blockers of a render with an unfilled parameter that no value of it would change. */
export function allowancesAsked({ blockers }: Findings): Partial<Findings> {
  const isSettled = (entry: string): boolean => !entry.replaceAll("${ENVIRONMENT}", "").includes("${");
  return { blockers: blockers.filter(({ allow }) => allow && Object.values(allow).flat().every(isSettled)) };
}
