import { createHmac } from "node:crypto";
import { z } from "zod";
import { isSameSecret, payloadOf, type Delivery, type Forge } from "./forge";
import { giteaApi, GiteaPullRequest, giteaWorkflows } from "./gitea-api";
import { deliveredRepository, readSharedEvent } from "./pull-request-events";
import { workflowsInCheckout } from "./workflows";

const Labels = z.array(z.object({ name: z.string() }).transform(({ name }) => name)).catch([]);
const LabelEvent = z.object({
  action: z.string().optional(),
  changes: z.object({ added_labels: Labels, removed_labels: Labels }).nullish(),
});

/** Gitea still lists the labels after all were taken off, and lists none after they were replaced through its API. */
function withTrueLabels(delivery: Delivery, payload: unknown): Delivery {
  const { request } = delivery;
  if (!request) return delivery;
  const { action, changes } = LabelEvent.parse(payload);
  if (action === "label_cleared") return { ...delivery, request: { ...request, labels: [] } };
  if (action !== "label_updated" || request.labels.length > 0) return delivery;
  return { ...delivery, labelChange: { added: changes?.added_labels ?? [], removed: changes?.removed_labels ?? [] } };
}

/** Forgejo sends Gitea's headers beside its own. */
export const gitea: Forge = {
  name: "Gitea",
  // Unlike GitHub, it signs the JSON also where it sends that inside a form.
  isGenuine: (headers, body, secret) =>
    isSameSecret(
      headers.get("x-gitea-signature") ?? "",
      createHmac("sha256", secret).update(payloadOf(body)).digest("hex"),
    ),
  deliveryId: (headers) => headers.get("x-gitea-delivery"),
  readDelivery(headers, payload) {
    const kind = headers.get("x-gitea-event") ?? "Unnamed event";
    const ignored = "Offshoot uses only push, delete, pull request and status events.";
    const delivery = readSharedEvent(kind, payload, GiteaPullRequest) ?? { event: kind, ignored };
    return { ...withTrueLabels(delivery, payload), repository: deliveredRepository(payload) };
  },
  // Nothing but the API tells whether Actions are on, and a repository that came from GitHub often keeps its folder.
  workflows: (checkout) =>
    workflowsInCheckout({ ...giteaWorkflows, folders: giteaWorkflows.folders.slice(0, -1) }, checkout),
  pageSize: "limit",
  apiAddress: (url) => `${url}/api/v1`,
  api: giteaApi,
};
