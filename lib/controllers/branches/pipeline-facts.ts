import { hasComponents } from "@/lib/config/components";
import type { BranchFacts } from "@/lib/controllers/rules/branch-facts";
import type { Pipeline } from "@/lib/model/forge";
import type { Context } from "@/lib/operations/context";
import { openRequestOf, type BranchNote } from "@/lib/store/branch-note";
import { definesNoPipeline, hasNoPipeline } from "./no-pipeline";
import type { ProjectForge } from "./project-forge";

/** How long the finding that a repository has pipelines, or has none, is believed. */
const PIPELINES_KNOWN_MS = 5 * 60_000;

async function pipelineOf(
  forge: ProjectForge,
  note: BranchNote,
  commit: string,
  fresh: boolean,
): Promise<Pipeline | undefined> {
  const noted = note.pipeline?.commit === commit ? { state: note.pipeline.state, url: note.pipeline.url } : undefined;
  if (noted?.state === "built") return noted;
  const subject = { commit, branch: note.branch, request: openRequestOf(note) };
  const last = forge.lastPipeline(subject);
  // With components no note keeps this, since the commit may be a fallback's.
  if (last?.state === "built" && !fresh && hasComponents(forge.project)) return last;
  return (await forge.pipeline(subject, { fresh })) ?? noted;
}

async function lacksPipelines({ projects, clock }: Context, forge: ProjectForge): Promise<boolean> {
  const { repository, api, noPipeline: known } = forge;
  const askedAt = clock.now();
  if (known && askedAt - known.askedAt < PIPELINES_KNOWN_MS) return known.found;
  const asking = api ? hasNoPipeline(projects, repository, api) : definesNoPipeline(projects, repository);
  // It only words a wait, and the calls that the wait itself needs report their own failures.
  const found = await asking.catch(() => undefined);
  if (found !== undefined) forge.noPipeline = { found, askedAt };
  return found ?? false;
}

/** What the forge, or else the deliveries in the branch's note, say of a commit's pipeline. */
export async function pipelineFacts(
  context: Context,
  forge: ProjectForge,
  note: BranchNote,
  commit: string,
  fresh: boolean,
): Promise<Pick<BranchFacts, "pipeline" | "noPipeline">> {
  const pipeline = await pipelineOf(forge, note, commit, fresh);
  const isUnseen = forge.api ? pipeline?.state === "none" : !note.pipeline;
  if (isUnseen) return { pipeline, noPipeline: await lacksPipelines(context, forge) };
  if (pipeline) forge.noPipeline = { found: false, askedAt: context.clock.now() };
  return { pipeline };
}
