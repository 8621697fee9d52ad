import { cloneAfterIntent } from "@/lib/operations/clone/rules";
import type { Context } from "@/lib/operations/context";
import { setProvenanceOwner } from "@/lib/operations/recover/provenance";
import type { Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import type { RevisionStager } from "@/lib/operations/runner/speculation";
import { storeIntent, withNewOperation } from "@/lib/operations/runner/record";
import { labelsOf, policyOf } from "@/lib/operations/project-rules";
import { keyOf } from "@/lib/kube/object";
import { routeAddress } from "@/lib/kube/routes";
import { renewedExpiry } from "@/lib/model/expiry";
import { limits } from "@/lib/model/limits";
import type { Operation } from "@/lib/model/operation";
import type { DeployOptions, DeployRequest } from "@/lib/model/request";
import { testsRecordOf } from "@/lib/operations/tests/stored";
import type { InventoryEntry } from "@/lib/stack/inventory";
import type { BranchNote } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import { consentFor } from "./consent";
import { followingOf, readBranchNotes } from "./branch";
import type { Draft, Prepared } from "./draft";
import { describeEnvChanges } from "./env";
import { routesMeanwhile } from "./gate";
import { changesManifests, draftRevision, nextRevision, patchesOf } from "./next-revision";

/** What is done for an intent beside the plan's dry runs. */
export interface Begun {
  notes: Promise<(BranchNote | undefined)[]>;
  /** The revision, if it is stored. Its `patches` are those of the one before, since only the plan finds them. */
  staged: Promise<Revision | undefined>;
}

export function beginIntent(context: Context, prepared: Prepared, journal: Journal, stage?: RevisionStager): Begun {
  const { target } = prepared;
  async function staged(): Promise<Revision | undefined> {
    if (!stage || !changesManifests(prepared)) return undefined;
    const [author, commits] = [context.actor.name, (await prepared.commits)?.revision];
    const revision = draftRevision(prepared, {
      author,
      createdAt: journal.time(),
      commits,
      patches: target.stack.patches,
    });
    return (await stage(revision)) ? revision : undefined;
  }
  const notes = readBranchNotes(context, target);
  notes.catch(() => undefined);
  return { notes, staged: staged().catch(() => undefined) };
}

/** All that the environment answers for while the plan is carried out: what it will have, and what is yet to go. */
function grownInventory({ decisions, removals }: Draft): InventoryEntry[] {
  const leaving = removals.filter(({ does }) => does !== "forget");
  const entries = [...decisions, ...leaving].flatMap(({ entry }) => entry ?? []);
  // A hook and an ordinary object may share a name.
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}

/** The parts of the record that say what a plan is about to write. */
export function pendingWrites(draft: Draft): Pick<EnvironmentRecord, "inventory" | "hooksDue" | "copies" | "routes"> {
  const { hooksDue, copies } = draft;
  return {
    inventory: grownInventory(draft),
    hooksDue,
    routes: routesMeanwhile(draft),
    copies: [...copies.held, ...copies.released],
  };
}

/** Without an address of its own, an environment is reached through its first Ingress or HTTPRoute. */
export function addressOf({ rendered, desired, redactor }: Omit<Prepared, "commits">): string | null {
  if (/^https?:\/\//i.test(rendered.variables.URL ?? "")) return redactor.text(rendered.variables.URL ?? "");
  const addresses = desired.flatMap(({ object }) => routeAddress(object) ?? []);
  return addresses.find((address) => redactor.text(address) === address) ?? null;
}

export function consentsOf({ decisions }: Draft): string[] {
  return decisions.flatMap((decision) => decision.consents?.map((flag) => consentFor(decision, flag)) ?? []);
}

/** The options that a deploy's stored revision is planned with again. */
export function replanOptions({ options = {} }: DeployRequest): DeployOptions {
  const { adopt, adoptSelector, resetDrift, prune } = options;
  return { adopt, adoptSelector, resetDrift, prune };
}

function operationType(request: DeployRequest, { rendered }: Draft): Operation["type"] {
  if (request.options?.reset) return "reset";
  if (rendered.rollbackOf !== undefined) return "rollback";
  return request.options?.redeploy ? "redeploy" : "deploy";
}

/** What the operation is to say of itself, and the function that stores its intent. */
export async function intentOf(
  { actor }: Context,
  request: DeployRequest,
  draft: Draft,
  journal: Journal,
  { amend = (record) => record, begun }: { amend?: Intent["amend"]; begun?: Begun } = {},
): Promise<Pick<Planned, "details"> & { store(locked: Context, operation: Operation): Promise<EnvironmentRecord> }> {
  const now = journal.time();
  const staged = await begun?.staged;
  const isStored = staged !== undefined && isSameJson(staged.patches, patchesOf(draft));
  const revision = isStored ? staged : await nextRevision(draft, actor.name, now);
  const number = revision?.revision ?? draft.target.record?.revision ?? 0;
  const consents = consentsOf(draft);
  const said = request.env ? describeEnvChanges(draft.target, draft.rendered) : [];
  const reason =
    said.join(" ").slice(0, -".".length).slice(0, 200) ||
    (draft.target.leftover && "Recovered after its record was lost");
  return {
    details: { type: operationType(request, draft), consents: consents.slice(0, 50), revision: number, reason },
    store: (locked, operation) =>
      writeIntent(locked, request, draft, {
        operation,
        now,
        revision,
        isStored,
        notes: begun?.notes,
        number,
        consents,
        amend,
      }),
  };
}

interface Intent {
  operation: Operation;
  now: string;
  revision: Revision | undefined;
  isStored: boolean;
  notes: Begun["notes"] | undefined;
  number: number;
  consents: string[];
  /** What else the record is to say. */
  amend(record: EnvironmentRecord): EnvironmentRecord;
}

/** Stores the revision and grows the inventory before anything is applied, so a crash leaves nothing unaccounted for. */
async function writeIntent(
  context: Context,
  request: DeployRequest,
  draft: Draft,
  { operation, now, revision, isStored, notes, number, consents, amend }: Intent,
): Promise<EnvironmentRecord> {
  const { store, actor } = context;
  const { target, rendered } = draft;
  const { name, id, namespace, ownsNamespace } = target.stack;
  const resumption = { options: replanOptions(request), consents };
  const ttl = request.ttl ?? target.record?.ttl ?? target.project?.ttl ?? null;
  // A busy fallback branch would otherwise keep every environment alive and awake for ever.
  const renews = !context.guard?.background;
  const following = await followingOf(context, request, draft, await (notes ?? readBranchNotes(context, target)));

  const intended = (old: EnvironmentRecord | undefined): EnvironmentRecord => {
    const outcomes = Object.entries(old?.outcomes ?? {});
    if (revision) outcomes.push([String(number), "running"]);
    return amend({
      id,
      name,
      namespace,
      ownsNamespace,
      project: target.projectName,
      owner: following.owner ?? actor.name,
      ownerId: actor.id,
      ownedByAuthor: following.owner !== undefined || undefined,
      createdAt: now,
      operations: [],
      ...(following.owner === undefined && target.leftover?.owner),
      // With this, a deploy that carries on after a crash wakes it too.
      ...(target.leftover?.asleep && { sleep: { since: now, cause: "person", by: actor.name, failure: [] } }),
      ...old,
      intent: "running",
      ...labelsOf(old, request.labels, target.project?.labels),
      branch: target.branch,
      commit: rendered.commit,
      commitMessage: rendered.commitMessage,
      source: rendered.source,
      components: rendered.components,
      url: addressOf(draft),
      uploaded: rendered.uploaded,
      hasSecretParameters: Boolean(old?.hasSecretParameters) || !draft.redactor.isEmpty,
      secretsTraced: true,
      revision: number,
      redeploys: draft.redeploys,
      deployedAt: now,
      renewedAt: old && !renews ? (old.renewedAt ?? old.deployedAt) : undefined,
      usedAt: actor.unattended ? old?.usedAt : now,
      ttl,
      // A deploy takes back an extension only by giving another lifetime.
      expiresAt:
        old && !renews
          ? old.expiresAt
          : renewedExpiry({ ttl, expiresAt: old?.ttl === ttl ? old.expiresAt : null }, Date.parse(now)),
      rollout: {
        startedAt: now,
        policy: policyOf(request, target),
        tracked: old?.rollout.tracked ?? [],
        checks: draft.checks,
      },
      tests: testsRecordOf(context, draft),
      failure: [],
      outcomes: Object.fromEntries(outcomes.slice(-limits.revisions)),
      following: following.next(old),
      clone: old && cloneAfterIntent(old, request.options?.reset === true),
      ...pendingWrites(draft),
    });
  };

  if (revision && !isStored) await store.revisions.write(name, revision);
  if (!revision && target.previous && rendered.files && !target.previous.files)
    await store.revisions.write(name, { ...target.previous, files: rendered.files });
  if (target.record) return storeIntent(context, operation, intended, resumption);
  const launched = withNewOperation(context, intended(undefined), operation, resumption);
  if (following.owner !== undefined) setProvenanceOwner(draft, launched);
  await store.create(launched);
  return launched;
}
