import { repositoriesOf } from "@/lib/config/components";
import type { Project } from "@/lib/config/project";
import { webhookAddress } from "@/lib/controllers/branches/addresses";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { webhookForm } from "@/lib/model/forge-words";
import type { Check } from "@/lib/model/setup";
import { Store } from "@/lib/store/store";
import { check, skipped, warned } from "./check";

/** Listing a repository's webhooks takes its admin's token, so this goes by what has arrived. */
function checkWebhook(store: Store, project: Project): Promise<Check>[] {
  const { name, forge } = project;
  if (!forge?.webhookSecretEnv) return [];
  const { type, webhookSecretEnv, poll } = forge;
  const run = async (): Promise<ReturnType<typeof warned> | string> => {
    const inbox = await store.inboxes.read(name).catch((error: unknown) => unless(403)(error) ?? null);
    if (inbox === null) return skipped("The account may not read the inbox.");
    const last = inbox?.find(({ source }) => source === "webhook");
    if (last && last.outcome !== "refused") return `Its last delivery came at ${last.time}.`;
    const where = repositoriesOf(project).length > 1 ? "each repository" : "the repository";
    const network = type === "gitea" ? " Gitea calls a private address only if webhook.ALLOWED_HOST_LIST has it." : "";
    return warned({
      code: last ? "delivery-refused" : "no-delivery",
      message: last
        ? `The last delivery, at ${last.time}, did not carry the secret in ${webhookSecretEnv}.`
        : `No delivery has come, so a push is found only by the timer, every ${poll}.`,
      fix: [
        `Give ${where} this webhook, and send its test event.${network}`,
        ...webhookForm(type, webhookAddress(name), `The value of ${webhookSecretEnv}`),
      ].join("\n"),
    });
  };
  return [check("remotes", `Webhook of ${name}`, run)];
}

export function checkWebhooks(cluster: Cluster, control: string, projects: Project[]): Promise<Check>[] {
  const store = new Store(cluster, control);
  return projects.flatMap((project) => checkWebhook(store, project));
}
