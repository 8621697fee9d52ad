import { hash } from "node:crypto";
import { componentsOf } from "@/lib/config/components";
import type { Context } from "@/lib/operations/context";
import { KEPT_OBJECT } from "@/lib/model/plan";
import { followedRequest, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import { isLive, type RecordHead } from "@/lib/store/record";
import { shareLink } from "./addresses";
import { installationOf } from "./environments";
import { withCommits } from "./told-commits";
import { STATUS_PREFIX, type ForgeApi } from "@/lib/forges/forge";
import { unlessRefused } from "@/lib/forges/rest";
import { allComponents, headOf } from "@/lib/model/component-commits";
import { noteKey } from "@/lib/sources/names";
import { commentBody, commentMarker, commitStatusOf, type Told } from "./wording";

type Status = BranchNote["statuses"][string];

/** What the forge has yet to be told about one branch. */
export interface News {
  comments: { number: number; environments: Told[]; digest: string }[];
  statuses: { environment: string; status: Status; url?: string }[];
}

/** What an environment runs of a note's repository, and whether that is the request's branch. */
function commitIn({ projects }: Context, note: BranchNote, head: RecordHead): Pick<Told, "commit" | "runsRequest"> {
  const project = projects.find(note.project);
  if (!project || !head.components) return { commit: head.commit, runsRequest: true };
  const names = componentsOf(project).flatMap(({ name, repository }) =>
    repository.source.component === note.repository ? name : [],
  );
  const own = allComponents(head).filter(({ name }) => names.includes(name));
  const running = own.find(({ branch }) => branch === note.branch) ?? own[0];
  return { commit: running && headOf(running), runsRequest: running?.branch === note.branch };
}

function toldOf(context: Context, note: BranchNote, request: KnownRequest, heads: RecordHead[]): Told[] {
  const own = heads.filter(
    (head) =>
      (isLive(head) && request.state === "open") || followedRequest(note, head.following)?.number === request.number,
  );
  const pending = request.state === "open" ? note.pending : {};
  const launches = Object.entries(pending).filter(
    ([name, { launch }]) => launch && !own.some((head) => head.name === name && isLive(head)),
  );
  const existing = own.flatMap((head): Told[] => {
    const state = installationOf(context, head.name).index?.state(head.name);
    if (!state || launches.some(([name]) => name === head.name)) return [];
    const { name, status, url, problems, warnings, tests, testRun } = state;
    const { commit, runsRequest } = commitIn(context, note, head);
    const warning = warnings.find(({ code }) => code === KEPT_OBJECT || code === "image-may-be-old");
    const reason = isLive(head) ? undefined : head.operations[0]?.reason;
    const revision = isLive(head) && head.revision > 1 ? head.revision : undefined;
    const problem = problems[0] ?? testRun?.problems[0];
    return [
      { name, status, commit, url, tests, problem, warning, pending: state.pending, reason, revision, runsRequest },
    ];
  });
  return [...existing, ...launches.map(([name, waiting]) => ({ name, pending: waiting }))].sort((a, b) =>
    a.name.localeCompare(b.name),
  );
}

/** A commit that cannot be deployed has failed, although the one before it still runs. */
function wantedStatus({ repository }: BranchNote, { name, url, pending, ...told }: Told): News["statuses"] {
  const blocked = pending?.reason === "blocked" && pending.repository === repository;
  if (!blocked && !told.runsRequest) return [];
  const { status, commit, problem } = blocked
    ? { status: "failed" as const, commit: pending.commit, problem: pending }
    : told;
  if (!status || !commit || !/^[0-9a-f]{40}$/.test(commit)) return [];
  const wanted = { commit, ...commitStatusOf(status, problem?.message, told.tests) };
  return wanted.state === "canceled"
    ? []
    : [{ environment: name, status: wanted, url: shareLink(name) ?? url ?? undefined }];
}

function statusNews(note: BranchNote, told: Told[]): News["statuses"] {
  const wanted = told.flatMap((each) => wantedStatus(note, each));
  // A status that is left pending would keep its pipeline running for ever.
  const abandoned = Object.entries(note.statuses)
    .filter(
      ([name, { state, commit }]) =>
        state === "pending" &&
        !wanted.some(({ environment, status }) => environment === name && status.commit === commit),
    )
    .map(([environment, { commit }]) => ({
      environment,
      status: { commit, state: "canceled" as const, description: "Replaced or torn down before it was ready" },
    }));
  return [...abandoned, ...wanted.filter(({ environment, status }) => !isSameJson(note.statuses[environment], status))];
}

/** `heads` are the branch's records. This reads only memory. */
export function newsOf(context: Context, note: BranchNote, heads: RecordHead[]): News {
  const told = note.requests.map((request) => ({ request, environments: toldOf(context, note, request, heads) }));
  const comments = told.flatMap(({ request: { number }, environments }) => {
    const last = note.comments[number];
    if (environments.length === 0 && !last) return [];
    const revisions = environments.flatMap(({ revision }) => revision ?? []);
    const digest = hash("sha256", commentBody(note.project, environments) + revisions.join()).slice(0, 16);
    return digest === last?.digest ? [] : { number, environments, digest };
  });
  const shown = told.find(({ request }) => request.state === "open")?.environments ?? [];
  return { comments, statuses: statusNews(note, shown) };
}

/** Anybody can write the marker, so a comment is ours only if the token's user wrote it. */
async function findComment(api: ForgeApi, project: string, number: number): Promise<number | undefined> {
  const marked = (await api.comments(number)).filter(({ body }) => body.startsWith(commentMarker(project)));
  const user = marked.length > 0 ? await api.user() : undefined;
  return marked.find(({ author }) => (user ? author === user : author?.endsWith("[bot]")))?.id;
}

async function writeComment(api: ForgeApi, note: BranchNote, number: number, body: string): Promise<number> {
  const known = note.comments[number]?.id;
  if (known !== undefined && (await api.editComment(number, known, body))) return known;
  const found = await findComment(api, note.project, number);
  return found !== undefined && (await api.editComment(number, found, body)) ? found : api.addComment(number, body);
}

/** Tells the forge what has changed. The caller holds the Lease of the branch's reports. */
export async function report(context: Context, api: ForgeApi, note: BranchNote, news: News): Promise<void> {
  const key = noteKey(note.project, note.branch, note.repository);
  const write = (change: (current: BranchNote) => Partial<BranchNote>): Promise<unknown> =>
    context.store.branchNotes.update(key, (current) => current && { ...current, ...change(current) });

  async function comment(): Promise<void> {
    for (const each of news.comments) {
      const body = commentBody(note.project, await withCommits(context, each.environments));
      const id = await writeComment(api, note, each.number, body);
      await write(({ comments }) => ({ comments: { ...comments, [each.number]: { id, digest: each.digest } } }));
    }
  }
  async function setStatuses(): Promise<void> {
    for (const { environment, status, url } of news.statuses) {
      const subject = { commit: status.commit, branch: note.branch, request: note.requests[0] };
      const sent = api.setStatus(subject, { ...status, name: STATUS_PREFIX + environment, url });
      // An abandoned commit may have been rewritten, with its branch deleted.
      const taken = await (status.state === "canceled" ? sent.catch(unlessRefused(400, 404, 422)) : sent);
      if (taken === false) continue;
      await write(({ statuses }) => ({ statuses: { ...statuses, [environment]: status } }));
    }
  }
  // A token may have the right to one and not to the other.
  for (const result of await Promise.allSettled([comment(), setStatuses()]))
    if (result.status === "rejected") throw result.reason;
}
