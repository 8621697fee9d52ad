import { hasComponents } from "@/lib/config/components";
import {
  endedRequest,
  hasOverride,
  liveRecords,
  type BranchFacts,
  type RepositoryFacts,
} from "@/lib/controllers/rules/branch-facts";
import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { forkRepository } from "@/lib/model/forge";
import { environmentName } from "@/lib/sources/names";
import { blankNote, lastEnd, longLivedReason, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";
import { readComponents, withEnding, type AskedPipelines } from "./component-facts";
import { whyLongLived } from "./long-lived";
import { pipelineFacts } from "./pipeline-facts";
import { forgesOf, type ProjectForge } from "./project-forge";
import { withRequest } from "./requests";
import { stepsOf } from "./steps";

interface Known {
  branch: string;
  /** The branch's stored notes, of any repository. */
  notes: BranchNote[];
  /** Read before the remote was, so that each record's branch had been pushed by then. */
  records: RecordHead[];
  /** What `askRemotes` gave. */
  answered: Set<ProjectForge>;
  /** Asks the forge anew, where the timer goes by the list that it has just read. */
  fresh: boolean;
  hinted: boolean;
  asked: AskedPipelines;
}

/** A remote with no branches at all is being moved or restored, and is not believed. */
async function askRemote({ projects }: Context, { project, repository }: ProjectForge): Promise<true> {
  await Promise.all([projects.refresh(repository), hasComponents(project) && projects.defaultBranch(repository)]);
  if ((await projects.branches(repository)).length > 0) return true;
  const { component } = repository.source;
  throw new OffshootError({
    class: "unavailable",
    code: "empty-remote",
    message: `The repository of ${component ?? project.name} has no branches, so none counts as deleted.`,
    fix: `Check the address in ${component ? `components.${component}` : "source"}.git.`,
  });
}

/** Gives those whose remote gave its branches. */
export async function askRemotes(context: Context, forges: ProjectForge[]): Promise<Set<ProjectForge>> {
  const answers = await Promise.all(forges.map((forge) => forge.attempt("remote", () => askRemote(context, forge))));
  return new Set(forges.filter((_, index) => answers[index]));
}

/** What the forge says wins. While it is away, or without a token, the deliveries' word stands. */
async function currentRequests(
  forge: ProjectForge,
  note: BranchNote,
  fresh: boolean,
  now: number,
): Promise<KnownRequest[]> {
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

async function readRepository(
  context: Context,
  forge: ProjectForge,
  known: Known,
): Promise<RepositoryFacts & { answered: boolean }> {
  const { project, repository } = forge;
  const { branch } = known;
  const answered = known.answered.has(forge);
  const stored =
    known.notes.find((each) => each.repository === repository.source.component) ??
    blankNote(project.name, branch, repository.name);
  const head = answered ? context.projects.latestCommit(repository, branch) : undefined;
  const requests = await currentRequests(forge, stored, known.fresh, context.clock.now());
  const note: BranchNote = { ...stored, requests, ...(head && { kind: "branch" }) };
  const fork = forkRepository(branch);
  if (fork === undefined) return { note, answered, tip: head, gone: answered && !head };
  // A fork's request is in one repository, and no other joins it.
  return {
    note,
    answered,
    tip: requests.find(({ state }) => state === "open")?.commit,
    gone: fork !== repository.name,
  };
}

/** A delivery's word that a branch was deleted does not show that the environment ever ran that branch. */
function isUnseen({ kind, spent }: BranchNote): boolean {
  return !kind || (kind === "branch" && !spent);
}

/** Tags are not listed with branches, so one is asked for before its environment goes. No answer is no deletion. */
async function lookForTag({ projects }: Context, { repository }: ProjectForge, facts: RepositoryFacts): Promise<void> {
  const { note } = facts;
  const tag = await projects.lookUp(repository, [`refs/tags/${note.branch}`]).catch(() => void (facts.gone = false));
  if (tag && isUnseen(note)) note.kind = "tag";
}

async function withComponents(
  context: Context,
  forges: ProjectForge[],
  base: Omit<BranchFacts, keyof RepositoryFacts>,
  known: Known,
): Promise<BranchFacts> {
  const repositories = await Promise.all(
    forges.map(async (forge) => {
      const found = await readRepository(context, forge, known);
      const live = liveRecords({ ...base, ...found });
      return found.answered ? { ...found, note: await withEnding(context, forge, found, live) } : found;
    }),
  );
  const first = repositories[0] as RepositoryFacts;
  const followers = liveRecords({ ...base, ...first }).filter(({ uploaded }) => !uploaded);
  const kinds = repositories.flatMap(({ note }) => note.kind ?? []);
  const mayBeTag = kinds.length === 0 ? followers.length > 0 : !kinds.includes("tag") && followers.some(hasOverride);
  if (mayBeTag && repositories.every(({ gone }) => gone))
    await Promise.all(forges.map((forge, index) => lookForTag(context, forge, repositories[index] as RepositoryFacts)));
  const facts = { ...base, ...first, repositories };
  return { ...facts, components: await readComponents(context, forges, facts, known) };
}

/** Asks the remotes and the forge about one branch. It changes nothing. `forge` is the source's. */
export async function readFacts(context: Context, forge: ProjectForge, known: Known): Promise<BranchFacts> {
  const { project, config } = forge;
  const { branch, records, hinted } = known;
  const base = { config, name: environmentName(project, branch), records, hinted, now: context.clock.now() };
  if (hasComponents(project)) return withComponents(context, forgesOf(project, context.clock), base, known);

  const facts: BranchFacts = { ...base, ...(await readRepository(context, forge, known)) };
  const { note, tip } = facts;
  if (facts.gone && isUnseen(note) && liveRecords(facts).some(({ uploaded }) => !uploaded))
    await lookForTag(context, forge, facts);
  if (!facts.gone && !longLivedReason(note) && liveRecords(facts).some((record) => endedRequest(note, record))) {
    const reason = await forge.attempt("branches", () => whyLongLived(context, forge, branch));
    note.longLived = reason ? { reason, endedAt: lastEnd(note) } : undefined;
    facts.mayBeLongLived = reason === undefined;
  }
  const waits = stepsOf(facts).some((step) => step.type === "wait" && step.pending.reason === "pipeline");
  return tip && waits ? { ...facts, ...(await pipelineFacts(context, forge, note, tip, known.fresh)) } : facts;
}
