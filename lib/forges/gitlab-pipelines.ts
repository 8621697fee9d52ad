import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { OffshootError } from "@/lib/model/error";
import type { Pipeline } from "@/lib/model/forge";
import type { CheckReport } from "@/lib/store/branch-note";
import { SafeLink, STATUS_PREFIX, Time, type CommitStatus, type ForgeApi, type PipelineSubject } from "./forge";
import { isRefusal, unlessRefused, type Rest } from "./rest";
import { combined, NOT_STARTED, REGISTRATION_MS, pipelineVerdict } from "./verdict";

/** The pauses after a 409, which says that another status is being set on the commit. */
const CONFLICT_PAUSES_MS = [250, 1000, 3000];

/** The name of the pipelines that commit statuses make. */
export const EXTERNAL = "external";

/**
 * What a pipeline counts as, by its source. The others build nothing, or not for this commit's sake: schedules, scans,
 * chat commands, children, and any that GitLab adds.
 */
export function pipelineName(source: string | null | undefined): string | undefined {
  if (source === "external") return EXTERNAL;
  if (source === "merge_request_event" || source === "external_pull_request_event") return "request";
  return ["push", "web", "api", "trigger", "pipeline", "unknown"].includes(source ?? "unknown") ? "branch" : undefined;
}

export function pipelineState(status: string): Pipeline["state"] {
  if (status === "success") return "built";
  if (status === "skipped") return "none";
  return /^(failed|cancel)/.test(status) ? "failed" : "building";
}

const Run = z.object({
  id: z.number(),
  sha: z.string(),
  ref: z.string(),
  status: z.string(),
  source: z.string().nullish(),
  web_url: SafeLink,
  created_at: Time,
});
type Run = z.infer<typeof Run>;
const Job = z.object({
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean().nullish(),
  pipeline_id: z.number().nullish(),
});
type Job = z.infer<typeof Job>;
const Commit = z.object({ parent_ids: z.array(z.string()) });

const isOurs = ({ name }: Job): boolean => name.startsWith(STATUS_PREFIX);
const counts = ({ source }: Run): boolean => pipelineName(source) !== undefined;
const newestFirst = (runs: Run[]): Run[] => runs.toSorted((a, b) => b.id - a.id);

/** GitLab leaves an optional manual job out of a pipeline's status, and takes an allowed failure as a success. */
function jobState({ status, allow_failure: optional }: Job): Pipeline["state"] {
  if (optional && status === "manual") return "none";
  const state = pipelineState(status);
  return optional && state === "failed" ? "built" : state;
}

const states = { pending: "running", success: "success", failure: "failed", canceled: "canceled" };

/** GitLab makes a commit status a job of a pipeline, so reading pipelines and setting statuses bear on each other. */
export function gitlabPipelines(
  rest: Rest,
  project: string,
): Pick<ForgeApi, "hasPipelines" | "pipeline" | "setStatus"> {
  const recentRuns = (): Promise<Run[]> => rest.get(`${project}/pipelines?per_page=100`, z.array(Run));
  const hasPipelines = async (): Promise<boolean> =>
    (await recentRuns()).some((run) => counts(run) && run.source !== "external");

  /** Newest first. The same commit's pipeline on another branch pushes that branch's tag, so it does not count. */
  async function ownRuns({ commit, branch, request }: PipelineSubject): Promise<Run[]> {
    const runs = await rest.list(`${project}/pipelines`, { sha: commit }, z.array(Run));
    const ofRequest = (ref: string): boolean =>
      ref.startsWith(`refs/merge-requests/${request ? `${request.number}/` : ""}`);
    return newestFirst(runs.filter((run) => (run.ref === branch || ofRequest(run.ref)) && counts(run)));
  }

  /** A fork's pipeline runs in the fork, and a merged result's on a commit of its own. */
  async function requestRun({ commit, request }: PipelineSubject): Promise<Run | undefined> {
    if (!request) return undefined;
    const path = `${project}/merge_requests/${request.number}/pipelines`;
    const runs = (await rest.get(path, z.array(Run)).catch(unlessRefused(404))) ?? [];
    const candidates = newestFirst(runs.filter((run) => counts(run) && run.source !== "external"));
    const merge = candidates.find(({ ref }) => ref === `refs/merge-requests/${request.number}/merge`);
    const merged =
      merge && (await rest.get(`${project}/repository/commits/${merge.sha}`, Commit).catch(unlessRefused(404)));
    return merged?.parent_ids.includes(commit) ? merge : candidates.find(({ sha }) => sha === commit);
  }

  async function jobsOf(run: Run): Promise<Job[]> {
    const path = `${project}/repository/commits/${run.sha}/statuses`;
    const all = (await rest.list(path, { ref: run.ref }, z.array(Job)).catch(unlessRefused(404))) ?? [];
    return all.filter(({ pipeline_id: id }) => (id ?? run.id) === run.id);
  }

  /** Our own status would pass for the pipeline's failure, or for its success. An external pipeline is a list of checks. */
  async function reportOf(run: Run): Promise<CheckReport> {
    const [name = "", url] = [pipelineName(run.source), run.web_url];
    const jobs = await jobsOf(run);
    const others = jobs
      .filter((job) => !isOurs(job))
      .map((job) => ({ name: job.name, run: 0, state: jobState(job), url }));
    const whole = { name, run: run.id, state: pipelineState(run.status), url };
    if (name === EXTERNAL && jobs.length > 0) return { ...whole, state: pipelineVerdict(others).state };
    return jobs.some(isOurs) ? { ...whole, state: combined(others).state } : whole;
  }

  async function post(run: Run, { name, state, description, url }: CommitStatus): Promise<void> {
    const body = { name, state: states[state], description, target_url: url, ref: run.ref, pipeline_id: run.id };
    for (const wait of [0, ...CONFLICT_PAUSES_MS]) {
      await sleep(wait);
      try {
        return void (await rest.send("POST", `${project}/statuses/${run.sha}`, body, z.unknown()));
      } catch (error) {
        // It has that state already.
        if (isRefusal(error, 400) && error.words.includes("Cannot transition")) return;
        if (!isRefusal(error, 409)) throw error;
      }
    }
    throw new OffshootError({
      class: "unavailable",
      code: "forge-busy",
      message: `GitLab was busy with other statuses of the commit ${run.sha}.`,
      fix: "Offshoot tries again on its timer.",
    });
  }

  return {
    hasPipelines,
    async pipeline(subject) {
      const [own, ofRequest] = await Promise.all([ownRuns(subject), requestRun(subject)]);
      const all = ofRequest && !own.some(({ id }) => id === ofRequest.id) ? [ofRequest, ...own] : own;
      // One that waits for a manual job is over once another has been started in its place.
      const runs = all.filter(
        (run) =>
          (run.status !== "manual" && pipelineState(run.status) === "building") ||
          run === all.find(({ source }) => pipelineName(source) === pipelineName(run.source)),
      );
      const verdict = pipelineVerdict(await Promise.all(runs.map(reportOf)));
      // Another system's status may come before GitLab has made the commit's own pipeline.
      const isEarly = runs.every(
        ({ source, created_at: time = 0 }) => source === "external" && rest.clock.now() - time < REGISTRATION_MS,
      );
      return verdict.state === "built" && isEarly && (await hasPipelines()) ? NOT_STARTED : verdict;
    },
    // A status that joins no pipeline makes one, and one that joins a pipeline in which nothing ran becomes its result.
    // Either would let a request merge that must have a passing pipeline.
    async setStatus(subject, status) {
      const [own, ofRequest] = await Promise.all([ownRuns(subject), requestRun(subject)]);
      const jobs = await Promise.all(own.map(jobsOf));
      const isLeftRunning = (job: Job): boolean => job.name === status.name && jobState(job) === "building";
      // The pipeline that gets a status becomes the request's, so a branch's must not take the place of the request's own.
      const shown = own.find(({ source }) => pipelineName(source) === "request") ?? own[0];
      const elsewhere = ofRequest && !own.some(({ id }) => id === ofRequest.id);
      for (const [index, run] of own.entries()) {
        const found = jobs[index] ?? [];
        const hasOwnResult = found.some((job) => !isOurs(job) && jobState(job) !== "none");
        if (run === shown && !elsewhere && hasOwnResult) await post(run, status);
        // A status that is left running would keep its pipeline running for ever.
        else if (found.some(isLeftRunning) && status.state !== "pending")
          await post(run, hasOwnResult ? status : { ...status, state: "canceled" });
      }
      const mayYetCome = !shown && !ofRequest && !subject.request?.fork && status.state !== "canceled";
      return !mayYetCome || (await recentRuns()).length === 0;
    },
  };
}
