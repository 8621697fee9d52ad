import type { Component, ComponentState } from "@/lib/model/component";
import { headOf, runsCommit, SOURCE } from "@/lib/model/component-commits";
import type { Environment } from "@/lib/model/environment";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate, shortCommit } from "@/lib/model/text";
import { isLive, type RecordHead } from "@/lib/store/record";

/** The merge request and the pending commit, as the list shows them. */
export function branchFacts(head: RecordHead): Pick<Environment, "request" | "pending"> {
  const { request, pending } = head.following ?? {};
  const waits = pending && !runsCommit(head, pending.commit) && isLive(head);
  return { ...(request && { request }), ...(waits && { pending }) };
}

/** What a project's configuration and the last look at its remotes add to a record. */
export interface RemoteView {
  latestCommit?: string;
  /** By component. */
  components?: Map<string, { repository: string; latestCommit?: string }>;
}

/** The newest commits, and each component with its request and what it waits for. */
export function commitFacts(
  head: RecordHead,
  view: RemoteView = {},
): Pick<Environment, "latestCommit" | "source" | "components"> {
  if (!head.components) return { latestCommit: view.latestCommit ?? null };
  const { requests, componentsPending } = head.following ?? {};
  const stateOf = (component: Component): ComponentState => {
    const { repository, latestCommit } = view.components?.get(component.name) ?? { repository: component.name };
    const request = requests?.find((each) => (each.repository ?? SOURCE) === repository);
    const pending = new Map(Object.entries(componentsPending ?? {})).get(component.name);
    const waits = pending && pending.commit !== headOf(component) && isLive(head);
    return {
      ...component,
      ...(latestCommit && { latestCommit }),
      ...(request && { request }),
      ...(waits && { pending }),
    };
  };
  const source = head.source && stateOf(head.source);
  return { latestCommit: source?.latestCommit ?? null, source, components: head.components.map(stateOf) };
}

/** A push arrives before its image does, so a ready workload on a moving tag may run the code before it. */
export function imageWarnings(head: RecordHead): Problem[] {
  const { following, commit } = head;
  const { movingTags = [], unguarded, pending } = following ?? {};
  const unbuilt = pending?.reason === "pipeline" && runsCommit(head, pending.commit);
  if (!commit || movingTags.length === 0 || !(unguarded || unbuilt)) return [];
  return [
    problem({
      code: "image-may-be-old",
      message: `The image of ${enumerate(movingTags, 3)} may predate ${head.components ? "its commit" : `the commit ${shortCommit(commit)}`}, because its tag moves with the branch.`,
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
