import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { branchOf, forkBranch, forkNumber, MergeRequest, requestRefs } from "@/lib/model/forge";
import type { Branch } from "@/lib/model/project";
import { forgePlace } from "@/lib/config/forge";
import type { Sourced } from "@/lib/config/projects";
import type { SearchOptions } from "@/lib/sources/source";
import type { KnownRequest } from "@/lib/store/branch-note";
import type { ProjectForge } from "./project-forge";

export const MOST_ROWS = 100;

export interface SearchedRepository extends SearchOptions {
  of: Sourced;
  /** Absent for the project's source. */
  name?: string;
  forge: ProjectForge | undefined;
}

/** Reads a link to any tab of a request, `!12`, `#12` or `fork:12`. */
export function readReference(text: string): { number: number; repository?: string } | undefined {
  const link = /^https?:\/\/[^/\s]+\/(\S+?)(?:\/-)?\/(?:merge_requests|pulls?)\/([1-9]\d{0,9})(?:[/?#.]\S*)?$/i.exec(
    text,
  );
  if (link) return { number: Number(link[2]), repository: link[1] };
  const number = forkNumber(text.replace(/^[!#]/, "fork:"));
  return number ? { number } : undefined;
}

function withRequest(row: Branch, request: KnownRequest | undefined, forge: ProjectForge | undefined): Branch {
  const pipeline = forge?.lastPipeline({ branch: row.name, commit: row.commit });
  return { ...row, ...(request && { request: MergeRequest.parse(request) }), ...(pipeline && { pipeline }) };
}

function rowOf({ projects }: Context, { of }: SearchedRepository, request: KnownRequest): Branch[] {
  const name = branchOf(request);
  const commit = request.fork ? request.commit : projects.latestCommit(of, name);
  return commit ? [{ name, commit, message: request.title, author: request.author }] : [];
}

/** Git alone knows a request's commit, and so the branches that are at it. A commit on none of them is a fork's. */
async function byGit(
  { projects }: Context,
  { of, name: repository }: SearchedRepository,
  number: number,
): Promise<Branch[]> {
  const [commit] = await Promise.all([projects.lookUp(of, requestRefs(number)), projects.refresh(of)]);
  if (!commit) return [];
  const rows = (await projects.branches(of, commit)).filter((row) => row.commit === commit);
  return rows.length > 0 ? rows : [{ name: forkBranch(number, repository), commit }];
}

async function byNumber(context: Context, place: SearchedRepository, number: number): Promise<Branch[]> {
  const { of, forge } = place;
  const asked = await forge?.api?.request(number).catch(() => undefined);
  if (asked) forge?.heard(asked);
  const request = asked ?? forge?.open.get(number);
  if (!request) return byGit(context, place, number);
  if (!request.fork) await context.projects.refresh(of);
  const [plain] = rowOf(context, place, request);
  if (!plain) {
    throw new OffshootError({
      class: "not-found",
      code: "missing-branch",
      message: `${request.reference} is ${request.state}, and its branch ${request.sourceBranch} no longer exists.`,
      fix:
        request.state === "merged"
          ? "Launch the branch that it was merged into."
          : "Ask its author to push the branch again.",
    });
  }
  const [full] = request.fork ? [] : await context.projects.branches(of, plain.name);
  return [withRequest(full?.name === plain.name ? full : plain, request, forge)];
}

function isAbout({ source, forge }: Sourced, path: string | undefined): boolean {
  const { repository } = forgePlace(forge, "git" in source ? source.git : "");
  return !path || !repository || `/${path}`.toLowerCase().endsWith(`/${repository}`.toLowerCase());
}

async function byWords(context: Context, place: SearchedRepository, text: string): Promise<Branch[]> {
  const { of, forge } = place;
  const open = [...(forge?.open.values() ?? [])].sort((a, b) => a.number - b.number);
  const words = text.toLowerCase().split(/\s+/);
  const matching = open.filter(({ reference, title, author, sourceBranch }) =>
    words.every((word) => `${reference} ${title} ${author} ${sourceBranch}`.toLowerCase().includes(word)),
  );
  const found = await context.projects.branches(of, text, place);
  const names = new Set(found.map(({ name }) => name));
  const more = matching
    .reverse()
    .flatMap((request) => (names.has(branchOf(request)) ? [] : rowOf(context, place, request)));
  const requests = new Map(open.map((request) => [branchOf(request), request]));
  const rows = [...found, ...new Map(more.map((row) => [row.name, row])).values()].slice(0, MOST_ROWS);
  return rows.map((row) => withRequest(row, requests.get(row.name), forge));
}

/** One repository's branches and open requests. Only a search for one request waits for the forge. */
export async function searchBranches(
  context: Context,
  place: SearchedRepository,
  search: string = "",
): Promise<Branch[]> {
  const text = search.trim();
  const reference = "git" in place.of.source ? readReference(text) : undefined;
  if (!reference) return byWords(context, place, text);
  if (reference.repository)
    return isAbout(place.of, reference.repository) ? byNumber(context, place, reference.number) : [];
  // `#12` may also be part of a branch's name.
  const [requested, named] = await Promise.all([
    byNumber(context, place, reference.number).catch(() => []),
    byWords(context, place, text),
  ]);
  return [...requested, ...named.filter(({ name }) => !requested.some((row) => row.name === name))].slice(0, MOST_ROWS);
}
