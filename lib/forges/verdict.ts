import type { Pipeline } from "@/lib/model/forge";
import type { CheckReport } from "@/lib/store/branch-note";

/** Whether a report with this name is that of a check that a commit waits for. */
export type Expected = (name: string) => boolean;

const NO_PIPELINE: Pipeline = { state: "none", url: null };
/** A check that is expected has not reported yet. */
export const NOT_STARTED: Pipeline = { state: "building", url: null };

/** How long a check that may or may not run on a commit gets to register, from the first one that did. */
export const REGISTRATION_MS = 2 * 60_000;

const MOST_REPORTS = 200;

/** The bots that check a contributor's agreement or a draft's title. They pass within seconds, and build nothing. */
export function isSignOff(name: string): boolean {
  return /^((licen[cs]e|cla|easycla|dco|wip)(\/|$)|(verification\/)?cla-)/i.test(name);
}

/** A workflow's name stands for its jobs too, which Gitea reports as `WORKFLOW / JOB (EVENT)`. */
export function checkNamed(wanted: string): Expected {
  return (name) => name === wanted || name.startsWith(`${wanted} / `);
}

export function hasReportOf(reports: CheckReport[], expected: Expected): boolean {
  return reports.some(({ name }) => expected(name));
}

/** One state for several, with the address of the one that decides it. */
export function combined(parts: Pipeline[]): Pipeline {
  const [decisive = NO_PIPELINE] = (["failed", "building", "built"] as const).flatMap((wanted) =>
    parts.filter(({ state }) => state === wanted),
  );
  return { state: decisive.state, url: decisive.url };
}

/** The newest run of each check counts, and so does an older one that is still running, which may be the one that builds. */
export function pipelineVerdict(reports: CheckReport[], expected: Expected[] = []): Pipeline {
  const ran = reports.filter(({ state }) => state !== "none").sort((a, b) => a.run - b.run);
  const newest = new Map(ran.map(({ name, run }) => [name, run]));
  const counted = ran.filter(({ name, run, state }) => state === "building" || newest.get(name) === run);
  const verdict = combined(counted.filter(({ name, state }) => state !== "built" || !isSignOff(name)));
  return verdict.state === "built" && !expected.every((check) => hasReportOf(reports, check)) ? NOT_STARTED : verdict;
}

/** Adds a delivered report. Deliveries overtake each other, so a run's success is final, and a skipped one never starts. */
export function withReport(reports: CheckReport[], { name, run, state, url }: CheckReport): CheckReport[] {
  const old = reports.find((report) => report.name === name && report.run === run);
  if (old?.state === "built" || (old?.state === "none" && state === "building")) return reports;
  return [...reports.filter((report) => report !== old), { name, run, state, url }].slice(-MOST_REPORTS);
}
