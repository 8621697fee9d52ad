import pLimit from "p-limit";
import type { Context } from "@/lib/operations/context";
import { branchOf } from "@/lib/model/forge";
import { environmentName } from "@/lib/sources/names";
import { blankNote } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import type { RecordHead } from "@/lib/store/record";
import { callsForLaunch, isLive, type Facts } from "./decide";
import type { ProjectForge } from "./project-forge";
import { needsWork } from "./reconcile";
import { askRemote, survey, type BranchSurvey } from "./survey";

/** How long a request that has ended is remembered, so that a late delivery cannot open it again. */
const REMEMBER_MS = 7 * 864e5;

/**
 * Decides for every branch that has an environment, a note or a request that calls for one, and changes nothing. So
 * all that a pass would tear down is known before any of it is.
 */
export async function surveyProject(
  context: Context,
  forge: ProjectForge,
  heads: RecordHead[],
): Promise<{ due: BranchSurvey[]; quiet: BranchSurvey[] }> {
  const { project, config } = forge;
  const stored = (await context.store.branchNotes.list()).filter((note) => note.project === project.name);
  const [answered] = await Promise.all([askRemote(context, forge), forge.listRequests()]);
  if (!forge.api) for (const request of stored.flatMap(({ requests }) => requests)) forge.heard(request);

  const notes = new Map(stored.map((note) => [note.branch, note]));
  const wanted = [...forge.open.values()].filter((request) => callsForLaunch(config, request)).map(branchOf);
  const branches = new Set([...notes.keys(), ...wanted, ...heads.filter(isLive).flatMap(({ branch }) => branch ?? [])]);
  const surveys = await pLimit(4).map(branches, async (branch) => {
    const note = notes.get(branch) ?? blankNote(project.name, branch);
    const name = environmentName(project, branch);
    const records = heads.filter((head) => head.branch === branch || head.name === name);
    const found = await survey(context, forge, { note, records, answered, fresh: false, hinted: false });
    return { ...found, due: needsWork(found, note) };
  });
  return { due: surveys.filter(({ due }) => due), quiet: surveys.filter(({ due }) => !due) };
}

/** Deletes the note of a branch that has no environment and no request worth remembering. */
export async function forgetFinished(
  context: Context,
  { note, records, name, now, tip, config }: Facts,
): Promise<void> {
  if (records.some(({ intent }) => intent !== "deleted")) return;
  // Without a token, a pipeline's delivery is the only word of it, and its request may be opened much later.
  if (note.pipeline && note.pipeline.commit === tip && !config.tokenEnv && note.requests.length === 0) return;
  if (note.requests.some(({ endedAt = now }) => now - endedAt < REMEMBER_MS)) return;
  await context.store.branchNotes.update(name, (current) => (isSameJson(current, note) ? undefined : current));
}
