import { hash, randomUUID } from "node:crypto";
import { z } from "zod";
import { OffshootError } from "@/lib/model/error";
import { forkNumber, type InboxItem, type Receipt } from "@/lib/model/forge";
import { timestamp } from "@/lib/model/service";
import { within } from "@/lib/model/waiting";
import { environmentName, isBranchName } from "@/lib/sources/names";
import { blankNote, type BranchNote } from "@/lib/store/branch-note";
import type { Delivery, Forge } from "@/lib/forges/forge";
import type { BranchController } from "./controller";
import { isLate, withRequest } from "./requests";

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
  const text = new TextDecoder().decode(body);
  try {
    // GitHub sends a form unless it is told otherwise.
    const json = text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text;
    return forge.readDelivery(headers, JSON.parse(json));
  } catch (error) {
    const field = error instanceof z.ZodError ? error.issues[0]?.path.join(".") : undefined;
    const ignored = field ? `Its ${field} is not as ${forge.name} documents it.` : "Its body is not a JSON object.";
    return { event: "Unreadable delivery", ignored };
  }
}

/** A delivery's word is kept for when the forge cannot be asked. */
function learnt(
  note: BranchNote,
  { request, reopened = false, deleted, pipeline }: Delivery,
  hasToken: boolean,
  now: number,
): BranchNote {
  const current = request && !isLate(note.requests, request, reopened);
  const wasBuilt = note.pipeline?.commit === pipeline?.commit && note.pipeline?.state === "built";
  const telling = pipeline && !wasBuilt && !(pipeline.partial && hasToken);
  return {
    ...note,
    ...(current && { requests: withRequest(note.requests, request, now) }),
    ...(deleted && { kind: "branch" }),
    ...(telling && { pipeline: { commit: pipeline.commit, state: pipeline.state, url: pipeline.url } }),
  };
}

async function learn({ context, forge }: BranchController, branch: string, delivery: Delivery): Promise<void> {
  const { project } = forge;
  const { request, deleted, pipeline } = delivery;
  if (!request && !deleted && !pipeline) return;
  // A pipeline may end before its request is opened, and without a token nothing else would tell of that.
  const worthANote = request || deleted || (!forge.api && forge.config.deployOn === "pipeline");
  let note: BranchNote | undefined;
  if (pipeline && !forge.api) await context.projects.refresh(project).catch(() => undefined);
  await context.store.branchNotes.update(environmentName(project, branch), (current) => {
    if (!current && !worthANote) return undefined;
    const before = current ?? blankNote(project.name, branch);
    // A late word about an older commit must not displace that about the newest.
    const tip = context.projects.latestCommit(project, branch);
    const displaces = tip !== undefined && before.pipeline?.commit === tip && pipeline?.commit !== tip;
    return (note = learnt(
      before,
      displaces ? { ...delivery, pipeline: undefined } : delivery,
      forge.api !== undefined,
      context.clock.now(),
    ));
  });
  for (const known of note?.requests ?? []) if (known.number === request?.number) forge.heard(known);
}

function reasonToIgnore({ forge }: BranchController, { repository, ignored, branch }: Delivery): string | undefined {
  if (!forge.isOwnRepository(repository))
    return `It is about ${repository}, and the project's repository is ${forge.repository}.`;
  return ignored ?? (branch && (isBranchName(branch) || forkNumber(branch)) ? undefined : "It is about no branch.");
}

/** Checks a delivery, stores it, and asks for a reconcile of its branch. Throws only if it is not genuine. */
export async function receive(controller: BranchController, headers: Headers, body: Buffer): Promise<Receipt> {
  const { context, forge: own } = controller;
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

  const delivery = read(forge, headers, body);
  const ignored = reasonToIgnore(controller, delivery);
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
  const stored = controller.inbox.add(item).then(async (isNew) => {
    if (ignored || !branch) return;
    if (isNew) await learn(controller, branch, delivery).finally(() => controller.hint(branch, id));
    else controller.hint(branch);
  });
  await within(TIMEOUT_MS, stored.catch(controller.onError));
  return { id, outcome: item.outcome, detail: item.detail };
}
