import type { Environment } from "@/lib/model/environment";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate, shortCommit } from "@/lib/model/text";
import type { RecordHead } from "@/lib/store/record";

/** The merge request and the pending commit, as the list shows them. */
export function branchFacts({ following, commit, intent }: RecordHead): Pick<Environment, "request" | "pending"> {
  const { request, pending } = following ?? {};
  const waits = pending && pending.commit !== commit && intent !== "deleting" && intent !== "deleted";
  return { ...(request && { request }), ...(waits && { pending }) };
}

/** A push arrives before its image does, so a ready workload on a moving tag may run the code before it. */
export function imageWarnings({ following, commit }: RecordHead): Problem[] {
  const { movingTags = [], unguarded, pending } = following ?? {};
  const unbuilt = pending?.reason === "pipeline" && pending.commit === commit;
  if (!commit || movingTags.length === 0 || !(unguarded || unbuilt)) return [];
  return [
    problem({
      code: "image-may-be-old",
      message: `The image of ${enumerate(movingTags, 3)} may predate the commit ${shortCommit(commit)}, because its tag moves with the branch.`,
      fix: unbuilt
        ? "Wait for the commit's pipeline. Offshoot restarts it when that succeeds."
        : "Redeploy once the commit's image is pushed. For good, tag images with ${COMMIT}, or set forge.deployOn to pipeline.",
    }),
  ];
}

/** A commit that waits for a pipeline that will never come. */
export function pipelineWarnings({ following }: RecordHead): Problem[] {
  const { noPipeline, message = "", fix = "" } = following?.pending ?? {};
  return noPipeline ? [problem({ code: "no-pipeline", message, fix })] : [];
}
