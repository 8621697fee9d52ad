import { z } from "zod";
import { branchOf } from "@/lib/model/forge";
import type { KnownRequest } from "@/lib/store/branch-note";
import { branchOfRef, CheckName, CommitId, STATUS_PREFIX, type Delivery } from "./forge";
import { statusState, statusLink } from "./pull-requests";

const Push = z.object({ ref: z.string(), after: z.string().optional(), deleted: z.boolean().optional() });
const Deletion = z.object({ ref: z.string(), ref_type: z.string() });
const Status = z.object({
  sha: CommitId,
  context: CheckName,
  state: z.string(),
  target_url: z.string().nullish(),
  repository: z.object({ html_url: z.string().optional() }).nullish(),
});

export function deliveredRepository(payload: unknown): string | undefined {
  return z.object({ repository: z.object({ full_name: z.string().optional() }).nullish() }).parse(payload).repository
    ?.full_name;
}

/** The events that GitHub and Gitea both send, or `undefined` for another. */
export function readSharedEvent(
  kind: string,
  payload: unknown,
  PullRequest: z.ZodType<KnownRequest>,
): Delivery | undefined {
  switch (kind) {
    case "push": {
      const { ref, after = "", deleted = /^0+$/.test(after) } = Push.parse(payload);
      return { event: deleted ? "Branch deleted" : "Push", branch: branchOfRef(ref), deleted };
    }
    case "delete": {
      const { ref, ref_type: type } = Deletion.parse(payload);
      return type === "branch" ? { event: "Branch deleted", branch: ref, deleted: true } : { event: "Tag deleted" };
    }
    case "pull_request": {
      const { action, pull_request: request } = z
        .object({ action: z.string(), pull_request: PullRequest })
        .parse(payload);
      const verb = action === "closed" ? request.state : /^(re)?opened$/.test(action) ? action : "updated";
      return {
        event: `${request.reference} ${verb}`,
        branch: branchOf(request),
        request,
        reopened: action === "reopened",
      };
    }
    case "status": {
      const { sha: commit, context: name, state, target_url: link, repository } = Status.parse(payload);
      const event = `Status ${state}`;
      if (name.startsWith(STATUS_PREFIX)) return { event, ignored: "It is Offshoot's own commit status." };
      const url = statusLink(link, repository?.html_url);
      return { event, pipeline: { commit, name, run: 0, state: statusState(state), url } };
    }
    default:
      return undefined;
  }
}
