import { createHmac } from "node:crypto";
import { z } from "zod";
import { githubApiAddress } from "@/lib/config/forge";
import { CommitId, isSameSecret, type Delivery, type Forge } from "./forge";
import {
  ACTIONS_APP,
  githubApi,
  GitHubRun,
  githubWorkflows,
  PullRequest,
  runState,
  workflowReport,
  WorkflowRun,
} from "./github-api";
import { deliveredRepository, readSharedEvent } from "./pull-request-events";
import { workflowsInCheckout } from "./workflows";

const head = { head_branch: z.string().nullish(), head_sha: CommitId };

function readWorkflow(payload: unknown): Delivery {
  const run = z.object({ workflow_run: WorkflowRun.extend(head) }).parse(payload).workflow_run;
  const event = `Workflow ${run.conclusion ?? run.status}`;
  if (run.event === "schedule") return { event, ignored: "It is a scheduled run, which does not count as a build." };
  if (!run.head_branch) return { event };
  return { event, branch: run.head_branch, pipeline: { ...workflowReport(run), commit: run.head_sha } };
}

function readSuite(payload: unknown): Delivery {
  const suite = z.object({ check_suite: GitHubRun.extend(head) }).parse(payload).check_suite;
  const event = `Checks ${suite.conclusion ?? suite.status}`;
  const branch = suite.head_branch ?? undefined;
  const name = suite.app?.slug ?? "";
  // The suite of a workflow does not say which one it is. An app's suite is requested whether or not the app uses it.
  if (!branch || name === ACTIONS_APP || suite.status !== "completed") return { event, branch };
  const report = { name, run: suite.id, state: runState(suite), url: suite.html_url };
  return { event, branch, pipeline: { ...report, commit: suite.head_sha } };
}

function readEvent(kind: string, payload: unknown): Delivery {
  if (kind === "workflow_run") return readWorkflow(payload);
  if (kind === "check_suite") return readSuite(payload);
  if (kind === "ping") return { event: "Ping", ignored: "The webhook works." };
  const ignored = "Offshoot uses only push, delete, pull request, workflow run, check suite and status events.";
  return readSharedEvent(kind, payload, PullRequest) ?? { event: kind, ignored };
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
    repository: deliveredRepository(payload),
  }),
  workflows: (checkout) => workflowsInCheckout(githubWorkflows, checkout),
  apiAddress: githubApiAddress,
  api: githubApi,
};
