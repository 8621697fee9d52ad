import { hash, randomUUID } from "node:crypto";
import { basename } from "node:path";
import { z } from "zod";
import { hasLabel } from "@/lib/controllers/rules/branch-facts";
import { OffshootError } from "@/lib/model/error";
import { forkBranch, forkNumber, type InboxItem, type Receipt } from "@/lib/model/forge";
import { timestamp } from "@/lib/model/service";
import { within } from "@/lib/model/waiting";
import { isBranchName } from "@/lib/sources/names";
import { payloadOf, type Delivery, type Forge } from "@/lib/forges/forge";
import { enumerate } from "@/lib/model/text";
import type { BranchController } from "./controller";
import { branchesAt, learn } from "./learn";
import type { ProjectForge } from "./project-forge";

/** An answer waits this long for the delivery to be stored. A slow cluster must not get the webhook switched off. */
const TIMEOUT_MS = 500;

/** The same for a project that does not exist, so that a stranger learns no names. */
export function badDelivery(): OffshootError {
  return new OffshootError({
    class: "unauthenticated",
    code: "bad-delivery",
    message: "The delivery does not carry the secret of a project with this name.",
    fix: "Check the project's name in the address, and that the webhook's secret is the value of its forge.webhookSecretEnv.",
  });
}

function read(forge: Forge, headers: Headers, body: Buffer): Delivery {
  try {
    return forge.readDelivery(headers, JSON.parse(payloadOf(body)));
  } catch (error) {
    const field = error instanceof z.ZodError ? error.issues[0]?.path.join(".") : undefined;
    const ignored = field ? `Its ${field} is not as ${forge.name} documents it.` : "Its body is not a JSON object.";
    return { event: "Unreadable delivery", ignored };
  }
}

/** The repository that a delivery is about. One on this machine's disk is known only by its folder's name. */
function senderOf(forges: ProjectForge[], { repository: path }: Delivery): ProjectForge | undefined {
  const isNamed = ({ path: own, repository }: ProjectForge): boolean =>
    own ? own.toLowerCase() === path?.toLowerCase() : basename(repository.source.git, ".git") === basename(path ?? "");
  return forges.find(isNamed) ?? forges.find((forge) => forge.isOwnRepository(path));
}

function inRepository(delivery: Delivery, forge: ProjectForge): Delivery {
  const { component } = forge.repository.source;
  if (!component) return delivery;
  const { event, branch, request } = delivery;
  const fork = forkNumber(branch);
  return {
    ...delivery,
    event: `${component}: ${event}`,
    branch: fork ? forkBranch(fork, component) : branch,
    request: request && forge.withRepository(request),
  };
}

function notOurs(forges: ProjectForge[], { repository }: Delivery): string {
  const paths = enumerate(forges.flatMap(({ path }) => path ?? []));
  return `It is about ${repository}, and the project's ${forges.length > 1 ? "repositories are" : "repository is"} ${paths}.`;
}

function reasonToIgnore({ ignored, branch, pipeline }: Delivery): string | undefined {
  const isAboutBranch = branch ? isBranchName(branch) || forkNumber(branch) : pipeline;
  return ignored ?? (isAboutBranch ? undefined : "It is about no branch.");
}

/** A branch that is deleted and pushed again, or a request that is closed and reopened, is given a moment for that. */
function mayEnd({ config }: ProjectForge, { deleted = false, request }: Delivery): boolean {
  return deleted || (request !== undefined && (request.state !== "open" || !hasLabel(config, request)));
}

async function store(
  controller: BranchController,
  forge: ProjectForge,
  item: InboxItem,
  delivery: Delivery,
): Promise<void> {
  const { context } = controller;
  if (item.outcome === "ignored") return void (await controller.inbox.add(item));
  const { branch: named, pipeline } = delivery;
  const branches = named ? [named] : pipeline ? await branchesAt(context, forge, pipeline.commit) : [];
  const [first] = branches;
  const nowhere = { outcome: "ignored", detail: "Its commit is the newest of no branch." } as const;
  const isNew = await controller.inbox.add(first ? { ...item, branch: first } : { ...item, ...nowhere });
  for (const branch of branches) {
    const hint = (): void =>
      controller.hint(branch, isNew && branch === first ? [item.id] : [], mayEnd(forge, delivery));
    // A check's report may be counted twice, so sending it again mends what an outage of Git has left open.
    if (isNew || pipeline) await learn(context, forge, branch, delivery).finally(hint);
    else hint();
  }
}

/** Checks a delivery, stores it, and asks for a reconcile of its branch. Throws only if it is not genuine. */
export async function receive(controller: BranchController, headers: Headers, body: Buffer): Promise<Receipt> {
  const { context, forge: own, forges } = controller;
  const { forge, secret, project, config } = own;
  if (!forge || !config.webhookSecretEnv) throw badDelivery();
  const time = timestamp(context.clock);
  const base = { time, project: project.name, source: "webhook", environment: null, repeats: 0 } as const;
  if (!secret || !forge.isGenuine(headers, body, secret)) {
    const detail = `It did not carry the secret in ${config.webhookSecretEnv} in the way that ${forge.name} does. Check the webhook's secret, and forge.type.`;
    const id = `refused-${project.name}`;
    controller.inbox
      .refused({ ...base, id, event: "Unverified delivery", branch: null, outcome: "refused", detail })
      .catch(controller.onError);
    throw badDelivery();
  }

  const sent = read(forge, headers, body);
  const sender = senderOf(forges, sent);
  const delivery = inRepository(sent, sender ?? own);
  const ignored = sender ? reasonToIgnore(delivery) : notOurs(forges, delivery);
  const id = hash("sha256", `${project.name} ${forge.deliveryId(headers) || randomUUID()}`).slice(0, 24);
  const { event, branch = null } = delivery;
  const item: InboxItem = {
    ...base,
    id,
    event,
    branch,
    outcome: ignored ? "ignored" : "received",
    detail: ignored ?? "Offshoot is about to look at the branch.",
  };
  await within(TIMEOUT_MS, store(controller, sender ?? own, item, delivery).catch(controller.onError));
  return { id, outcome: item.outcome, detail: item.detail };
}
