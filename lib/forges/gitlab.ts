import { createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { branchOf } from "@/lib/model/forge";
import { branchOfRef, CommitId, isSameSecret, Time, SafeLink, type Delivery, type Forge } from "./forge";
import { gitlabApi, knownRequest, RequestFields } from "./gitlab-api";
import { EXTERNAL, pipelineName, pipelineState } from "./gitlab-pipelines";

const Envelope = z.object({
  object_kind: z.string().optional(),
  project: z.object({ path_with_namespace: z.string().optional() }).nullish(),
});

const Push = z.object({ ref: z.string(), after: z.string().optional() });

const Labels = z.array(z.object({ title: z.string() })).nullish();
const RequestEvent = z.object({
  user: z.object({ id: z.number().optional(), username: z.string().optional() }).nullish(),
  labels: Labels,
  object_attributes: RequestFields.extend({
    action: z.string().nullish(),
    url: SafeLink,
    author_id: z.number().nullish(),
    labels: Labels,
    last_commit: z.object({ id: CommitId }).nullish().catch(null),
    merged_at: Time,
  }),
});

const PipelineEvent = z.object({
  object_attributes: z.object({
    id: z.number().default(0),
    ref: z.string(),
    tag: z.boolean().optional(),
    sha: CommitId,
    status: z.string(),
    source: z.string().nullish(),
    url: SafeLink,
  }),
  merge_request: RequestFields.pick({
    iid: true,
    source_branch: true,
    source_project_id: true,
    target_project_id: true,
  }).nullish(),
});

const verbs: Record<string, string> = { open: "opened", reopen: "reopened", close: "closed", merge: "merged" };

function readRequest(payload: unknown): Delivery {
  const { user, labels, object_attributes: fields } = RequestEvent.parse(payload);
  const action = fields.action ?? "";
  // `user` is whoever caused the event, and the author is given only as an id.
  const byAuthor = action === "open" || (user?.id !== undefined && user.id === fields.author_id);
  const request = knownRequest(fields, {
    url: fields.url,
    author: (byAuthor && user?.username) || "",
    commit: fields.last_commit?.id,
    labels: (labels ?? fields.labels ?? []).map(({ title }) => title),
    endedAt: fields.merged_at ?? (action === "close" || action === "merge" ? fields.updated_at : 0),
  });
  const event = `${request.reference} ${Object.hasOwn(verbs, action) ? verbs[action] : "updated"}`;
  return { event, branch: branchOf(request), request, reopened: action === "reopen" };
}

function readPipeline(payload: unknown): Delivery {
  const { object_attributes: fields, merge_request: request } = PipelineEvent.parse(payload);
  const event = `Pipeline ${fields.status}`;
  if (fields.tag) return { event, ignored: "It is a tag's pipeline." };
  if (fields.source === "parent_pipeline")
    return { event, ignored: "It is a child pipeline, and only its parent counts." };
  const name = pipelineName(fields.source);
  if (!name)
    return { event, ignored: `Its source is ${fields.source?.slice(0, 60)}, which does not count as a build.` };
  const fork = request?.source_project_id !== request?.target_project_id;
  const branch = request ? branchOf({ fork, number: request.iid, sourceBranch: request.source_branch }) : fields.ref;
  const report = { name, run: fields.id, state: pipelineState(fields.status), url: fields.url };
  const mayBeMergedResult = fields.source === "merge_request_event";
  return { event, branch, pipeline: { ...report, commit: fields.sha, mayBeMergedResult } };
}

function readEvent(kind: string, payload: unknown): Delivery {
  if (kind === "merge_request") return readRequest(payload);
  if (kind === "pipeline") return readPipeline(payload);
  if (kind !== "push") return { event: kind, ignored: "Offshoot uses only push, merge request and pipeline events." };
  const { ref, after = "" } = Push.parse(payload);
  const deleted = /^0+$/.test(after);
  return { event: deleted ? "Branch deleted" : "Push", branch: branchOfRef(ref), deleted };
}

export const gitlab: Forge = {
  name: "GitLab",
  isGenuine(headers, body, secret) {
    if (isSameSecret(headers.get("x-gitlab-token") ?? "", secret)) return true;
    const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
    if (!secret.startsWith("whsec_") || key.length === 0) return false;
    const signed = `${headers.get("webhook-id")}.${headers.get("webhook-timestamp")}.`;
    const expected = `v1,${createHmac("sha256", key).update(signed).update(body).digest("base64")}`;
    return (headers.get("webhook-signature") ?? "").split(" ").some((given) => isSameSecret(given, expected));
  },
  deliveryId: (headers) => headers.get("webhook-id") ?? headers.get("idempotency-key"),
  readDelivery(headers, payload) {
    const { object_kind: kind, project } = Envelope.parse(payload);
    const named = headers
      .get("x-gitlab-event")
      ?.toLowerCase()
      .replace(/ hook$/, "")
      .replaceAll(" ", "_");
    return { ...readEvent(kind ?? named ?? "Unnamed event", payload), repository: project?.path_with_namespace };
  },
  // Its rules decide which pipelines there are, so any one of GitLab's own will do.
  workflows: async (checkout) =>
    existsSync(join(checkout, ".gitlab-ci.yml")) ? [{ on: { push: {} }, reportsAs: (name) => name !== EXTERNAL }] : [],
  apiAddress: (url) => `${url}/api/v4`,
  api: gitlabApi,
};
