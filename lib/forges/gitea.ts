import { createHmac } from "node:crypto";
import { z } from "zod";
import { isSameSecret, payloadOf, type Delivery, type Forge } from "./forge";
import { giteaApi, GiteaPullRequest, giteaWorkflows } from "./gitea-api";
import { deliveredRepository, readSharedEvent } from "./pull-request-events";
import { workflowsInCheckout } from "./workflows";

const Action = z.object({ action: z.string().optional() });

/**
 * Gitea still lists the labels after all were cleared. It lists none after some other changes, such as replacing them,
 * which cannot be told from the loss of the last one.
 */
function withTrueLabels(delivery: Delivery, payload: unknown): Delivery {
  const { request } = delivery;
  if (!request) return delivery;
  const { action } = Action.parse(payload);
  if (action === "label_cleared") return { ...delivery, request: { ...request, labels: [] } };
  return { ...delivery, labelsUnknown: action === "label_updated" && request.labels.length === 0 };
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
