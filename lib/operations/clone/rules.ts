import { forkNumber } from "@/lib/model/forge";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import type { Project } from "@/lib/config/project";
import { halfCopied } from "@/lib/live/clone-status";
import type { Target } from "@/lib/operations/target";
import type { EnvironmentRecord } from "@/lib/store/record";

/** What a project's `cloneFrom` has this branch start from, unless the request says otherwise. */
export function defaultSource(
  project: Project | undefined,
  branch: string | null | undefined,
  { cloneFrom }: Pick<DeployRequest, "cloneFrom">,
): string | undefined {
  const applies = cloneFrom === undefined && branch && branch !== project?.cloneFrom && !forkNumber(branch);
  return applies ? project?.cloneFrom : undefined;
}

export function forkGetsNoData(branch: string): Problem {
  return problem({
    code: "fork-gets-no-data",
    message: `${branch} comes from a fork, whose code is never run on a copy of another environment's data.`,
    fix: "Launch it as an environment of its own, which starts with empty volumes.",
  });
}

/** What having been cloned, or not, means for an ordinary deploy. */
export function cloneFindings({ record, leftover, project, branch }: Target, request: DeployRequest): Findings {
  const missing = !record && !leftover && defaultSource(project, branch, request);
  const warning = problem({
    code: "nothing-to-clone",
    message: `New branches of ${project?.name} start with a copy of the data of ${missing}, which has no environment${project?.cluster ? " in this cluster" : ""}. This one starts empty.`,
    fix: `Launch ${missing} first, or correct cloneFrom in offshoot.yaml.`,
  });
  const blockers = [
    ...(record?.clone?.due === "copy" && !request.options?.reset ? [halfCopied(record.name, record.clone)] : []),
    ...(record?.clone && branch && branch !== record.branch && forkNumber(branch) ? [forkGetsNoData(branch)] : []),
  ];
  return { warnings: missing ? [warning] : [], blockers };
}

/** What the intent of any later deploy keeps. A reset runs install hooks again, and half a copy stays marked until it is gone. */
export function cloneAfterIntent({ clone }: EnvironmentRecord, resets: boolean): EnvironmentRecord["clone"] {
  return clone && { ...clone, ahead: undefined, due: resets && clone.due === "apply" ? undefined : clone.due };
}
