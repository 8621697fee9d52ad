import { z } from "zod";
import { Problem } from "./problem";

const checkAreas = {
  configuration: "Configuration",
  cluster: "Cluster",
  rights: "Rights",
  remotes: "Remotes",
  programs: "Programs",
} as const;

/** One thing that `offshoot doctor` looks at. With a `warning`, Offshoot works but something will be missing. */
export const Check = z.object({
  area: z.enum(Object.keys(checkAreas) as (keyof typeof checkAreas)[]),
  /** Of a check of one cluster, if offshoot.yaml has `clusters`. */
  cluster: z.string().optional(),
  title: z.string(),
  outcome: z.enum(["passed", "warning", "failed", "skipped"]),
  /** What was found, or why it was skipped. Empty when there are problems. */
  detail: z.string(),
  problems: z.array(Problem),
});
export type Check = z.infer<typeof Check>;

export const Checks = z.object({ checkedAt: z.string(), items: z.array(Check) });
export type Checks = z.infer<typeof Checks>;

export const ChecksQuery = z.object({ cluster: z.string().optional().describe("Leaves the other clusters out") });

/** The checks under their headings. Each of several clusters has one, for its connection and its rights. */
export function checkSections({ items }: Checks): [heading: string, checks: Check[]][] {
  const sections = new Map<string, Check[]>();
  for (const area of Object.keys(checkAreas)) {
    for (const check of items.filter((each) => each.area === area)) {
      const heading = check.cluster ? `Cluster ${check.cluster}` : checkAreas[check.area];
      sections.set(heading, [...(sections.get(heading) ?? []), check]);
    }
  }
  return [...sections];
}

/** "1 failed, 2 with a warning, 9 passed". */
export function tally({ items }: Checks): string {
  const words = { failed: "failed", warning: "with a warning", passed: "passed", skipped: "skipped" };
  return Object.entries(words)
    .map(([outcome, word]) => [items.filter((check) => check.outcome === outcome).length, word] as const)
    .flatMap(([amount, word]) => (amount > 0 ? `${amount} ${word}` : []))
    .join(", ");
}

/** A project's rules, without anything that could be a secret. */
export const ProjectRules = z.object({
  name: z.string(),
  /** The repository's address, or the folder. */
  source: z.string(),
  manifests: z.array(z.string()),
  /** Null when each environment has its own. */
  namespace: z.string().nullable(),
  url: z.string().nullable(),
  /** By cluster, where another takes the place of `url`. */
  urls: z.record(z.string(), z.string()).optional(),
  ttl: z.string().nullable(),
  sleep: z.object({ after: z.string(), at: z.string(), wakeAt: z.string(), timeZone: z.string() }).partial(),
  caps: z.object({ environments: z.number(), perPerson: z.number() }).partial(),
  parameters: z.array(z.string()),
  copy: z.array(z.string()),
  allow: z.record(z.string(), z.array(z.string())),
});
export type ProjectRules = z.infer<typeof ProjectRules>;

export const Configuration = z.object({
  file: z.string().nullable(),
  loadedAt: z.string(),
  /** Why the file's last edit is not in use. The projects are then those from before it. */
  problems: z.array(Problem),
  projects: z.array(ProjectRules),
});
export type Configuration = z.infer<typeof Configuration>;
