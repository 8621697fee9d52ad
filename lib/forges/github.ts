import { createHmac } from "node:crypto";
import { z } from "zod";
import { branchOf } from "@/lib/model/forge";
import { githubApiAddress } from "@/lib/config/forge";
import { branchOfRef, CommitId, isSameSecret, SafeLink, type Delivery, type Forge } from "./forge";
import { githubApi, PullRequest, runState } from "./github-api";

const Envelope = z.object({ repository: z.object({ full_name: z.string().optional() }).nullish() });
const Push = z.object({ ref: z.string(), deleted: z.boolean().optional() });
const Deletion = z.object({ ref: z.string(), ref_type: z.string() });
const RequestEvent = z.object({ action: z.string(), pull_request: PullRequest });

const Run = z.object({
  head_branch: z.string().nullish(),
  head_sha: CommitId,
  status: z.string().nullish(),
  conclusion: z.string().nullish(),
  html_url: SafeLink,
});

function readRun(event: string, run: z.infer<typeof Run>): Delivery {
  const pipeline = { commit: run.head_sha, state: runState(run), url: run.html_url, partial: true };
  return { event: `${event} ${run.conclusion ?? run.status}`, branch: run.head_branch ?? undefined, pipeline };
}

function readEvent(kind: string, payload: unknown): Delivery {
  switch (kind) {
    case "push": {
      const { ref, deleted } = Push.parse(payload);
      return { event: deleted ? "Branch deleted" : "Push", branch: branchOfRef(ref), deleted };
    }
    case "delete": {
      const { ref, ref_type: type } = Deletion.parse(payload);
      return type === "branch" ? { event: "Branch deleted", branch: ref, deleted: true } : { event: "Tag deleted" };
    }
    case "pull_request": {
      const { action, pull_request: request } = RequestEvent.parse(payload);
      const verb = action === "closed" ? request.state : /^(re)?opened$/.test(action) ? action : "updated";
      return {
        event: `${request.reference} ${verb}`,
        branch: branchOf(request),
        request,
        reopened: action === "reopened",
      };
    }
    case "workflow_run":
      return readRun("Workflow", z.object({ workflow_run: Run }).parse(payload).workflow_run);
    case "check_suite":
      return readRun("Checks", z.object({ check_suite: Run }).parse(payload).check_suite);
    case "ping":
      return { event: "Ping", ignored: "The webhook works." };
    default:
      return {
        event: kind,
        ignored: "Offshoot uses only push, delete, pull request, workflow run and check suite events.",
      };
  }
}

export const github: Forge = {
  name: "GitHub",
  isGenuine: (headers, body, secret) =>
    isSameSecret(
      headers.get("x-hub-signature-256") ?? "",
      `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    ),
  deliveryId: (headers) => headers.get("x-github-delivery"),
  readDelivery: (headers, payload) => ({
    ...readEvent(headers.get("x-github-event") ?? "Unnamed event", payload),
    repository: Envelope.parse(payload).repository?.full_name,
  }),
  apiAddress: githubApiAddress,
  api: githubApi,
};
