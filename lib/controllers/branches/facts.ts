import { endedRequest, liveRecords, type BranchFacts } from "@/lib/controllers/rules/branch";
import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { forkNumber, type Pipeline } from "@/lib/model/forge";
import { environmentName } from "@/lib/sources/names";
import { lastEnd, longLivedReason, openRequestOf, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";
import { whyLongLived } from "./long-lived";
import { definesNoPipeline, hasNoPipeline } from "./no-pipeline";
import type { ProjectForge } from "./project-forge";
import { withRequest } from "./requests";
import { stepsOf } from "./steps";

/** How long the finding that a repository has pipelines, or has none, is believed. */
const PIPELINES_KNOWN_MS = 5 * 60_000;

interface Known {
  note: BranchNote;
  /** Read before the remote was, so that each record's branch had been pushed by then. */
  records: RecordHead[];
  /** What `askRemote` gave. */
  answered: boolean;
  /** Asks the forge anew, where the timer goes by the list that it has just read. */
  fresh: boolean;
  hinted: boolean;
}

/** Whether the remote gave its branches. One with none at all is being moved or restored, and is not believed. */
export async function askRemote({ projects }: Context, forge: ProjectForge): Promise<boolean> {
  const answered = await forge.attempt("remote", async () => {
    await projects.refresh(forge.project);
    if ((await projects.branches(forge.project)).length > 0) return true;
    throw new OffshootError({
      class: "unavailable",
      code: "empty-remote",
      message: `The repository of ${forge.project.name} has no branches, so none counts as deleted.`,
      fix: "Check the address in source.git.",
    });
  });
  return answered ?? false;
}

/** What the forge says wins. While it is away, or without a token, the deliveries' word stands. */
async function currentRequests(forge: ProjectForge, { note, fresh }: Known, now: number): Promise<KnownRequest[]> {
  const { api } = forge;
  if (!api) return note.requests;
  const listed = forge.openOn(note.branch);
  const unsure = note.requests.filter(({ state }) => state === "open" || (fresh && state === "closed"));
  let requests = note.requests;
  for (const [number, before] of new Map([...unsure, ...listed].map((request) => [request.number, request]))) {
    const inList = forge.listed && forge.open.has(number);
    // GitLab lets a request be deleted. A token that has lost its rights gets a 404 too, but then no list.
    const deleted = forge.listed && !inList ? { ...before, state: "closed" as const } : undefined;
    const current =
      inList && !fresh
        ? before
        : await api.request(number).then(
            (found) => found ?? deleted,
            () => undefined,
          );
    if (!current) continue;
    forge.heard(current);
    requests = withRequest(requests, current, now);
  }
  return requests;
}

async function pipelineOf(
  forge: ProjectForge,
  note: BranchNote,
  commit: string,
  fresh: boolean,
): Promise<Pipeline | undefined> {
  const noted = note.pipeline?.commit === commit ? { state: note.pipeline.state, url: note.pipeline.url } : undefined;
  if (noted?.state === "built") return noted;
  return (await forge.pipeline({ commit, branch: note.branch, request: openRequestOf(note) }, { fresh })) ?? noted;
}

async function lacksPipelines({ projects, clock }: Context, forge: ProjectForge): Promise<boolean> {
  const { project, api, noPipeline: known } = forge;
  const askedAt = clock.now();
  if (known && askedAt - known.askedAt < PIPELINES_KNOWN_MS) return known.found;
  const asking = api ? hasNoPipeline(projects, project, api) : definesNoPipeline(projects, project);
  // It only words a wait, and the calls that the wait itself needs report their own failures.
  const found = await asking.catch(() => undefined);
  if (found !== undefined) forge.noPipeline = { found, askedAt };
  return found ?? false;
}

/** Asks the remote and the forge about one branch. It changes nothing. */
export async function readFacts(context: Context, forge: ProjectForge, known: Known): Promise<BranchFacts> {
  const { project, config } = forge;
  const { records, answered, hinted } = known;
  const { branch } = known.note;
  const now = context.clock.now();
  const fork = forkNumber(branch) !== undefined;
  const head = answered ? context.projects.latestCommit(project, branch) : undefined;
  const note: BranchNote = {
    ...known.note,
    requests: await currentRequests(forge, known, now),
    ...(head && { kind: "branch" }),
  };
  const tip = fork ? note.requests.find(({ state }) => state === "open")?.commit : head;
  let gone = answered && !fork && !head;
  if (gone && !note.kind && liveRecords({ records, note }).some(({ uploaded }) => !uploaded)) {
    const tag = await context.projects.lookUp(project, [`refs/tags/${branch}`]).catch(() => void (gone = false));
    if (tag) note.kind = "tag";
  }

  const facts: BranchFacts = { config, name: environmentName(project, branch), note, records, tip, gone, hinted, now };
  if (!gone && !longLivedReason(note) && liveRecords(facts).some((record) => endedRequest(note, record))) {
    const reason = await forge.attempt("branches", () => whyLongLived(context, forge, branch));
    note.longLived = reason ? { reason, endedAt: lastEnd(note) } : undefined;
    facts.mayBeLongLived = reason === undefined;
  }
  const waits = stepsOf(facts).some((step) => step.type === "wait" && step.pending.reason === "pipeline");
  if (tip && waits) {
    facts.pipeline = await pipelineOf(forge, note, tip, known.fresh);
    const isUnseen = forge.api ? facts.pipeline?.state === "none" : !note.pipeline;
    if (isUnseen) facts.noPipeline = await lacksPipelines(context, forge);
    else if (facts.pipeline) forge.noPipeline = { found: false, askedAt: now };
  }
  return facts;
}
