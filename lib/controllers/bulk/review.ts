import pLimit from "p-limit";
import { planUnmanagedTeardown } from "@/lib/unmanaged/plan";
import { unmanagedIndexOf } from "@/lib/unmanaged/unmanaged-index";
import { clusterField } from "@/lib/operations/clusters";
import { pricesOf, type Context } from "@/lib/operations/context";
import { requireRecord } from "@/lib/operations/records";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import { NO_RESOURCES } from "@/lib/model/amounts";
import type { BulkType, Review, Reviewed, ReviewRequest } from "@/lib/model/bulk";
import { toOffshootError } from "@/lib/model/error";
import { describeHold } from "@/lib/model/held";
import { monthlyCostOf } from "@/lib/model/money";
import { objectLabel, originOf } from "@/lib/model/names";
import { describeKept, storageOf, type Plan } from "@/lib/model/plan";
import { Lister } from "@/lib/stack/listing";
import type { RecordHead } from "@/lib/store/record";
import { reviewRecovery } from "./recover";

const AT_ONCE = 4;

/** Why an action has nothing to do with an environment, or must not touch it. */
export function refusalOf(type: BulkType, record: RecordHead, now: number): string | undefined {
  const held = describeHold(record, now);
  if (record.intent === "deleted") return "It is gone already.";
  if (held) return `It is ${held}.`;
  if (record.intent === "deleting" && type !== "teardown") return "It is being torn down.";
  if (type === "sleep" && record.intent === "sleeping") return "It is asleep already.";
  return type === "extend" && record.expiresAt === null ? "It never expires." : undefined;
}

/** `storage` is that of the claims that the plan deletes, whoever made them. */
type Found = Partial<Reviewed> & { storage?: number };

function fromPlan(plan: Plan, stamp: string): Found {
  const { changes, warnings, blockers } = plan;
  if (blockers[0]) return { refusal: blockers[0].message };
  const deletes = changes.filter(({ action }) => action === "delete");
  const kept = describeKept(plan);
  return {
    ...(kept ? { refusal: `${kept} To give that, tear down this one environment by itself.` } : { stamp, warnings }),
    deletes: deletes.map(objectLabel),
    storedData: deletes.filter(({ losesData }) => losesData).map(objectLabel),
    foreign: deletes.filter(({ foreign }) => foreign).map(objectLabel),
    storage: storageOf(deletes),
  };
}

/** A managed environment's stamp is the time of its last deploy, and for a teardown the plan's digest after it. */
async function reviewManaged(context: Context, type: BulkType, name: string, lister: Lister): Promise<Found> {
  const record = await requireRecord(context, name);
  const { project, branch, owner, deployedAt } = record;
  const refusal = refusalOf(type, record, context.clock.now());
  if (refusal) return { project, branch, owner, refusal };
  if (type !== "teardown") return { project, branch, owner, stamp: deployedAt };
  const plan = await planTeardown(context, name, lister);
  return { project, branch, owner, ...fromPlan(plan, `${deployedAt} ${plan.digest}`) };
}

async function reviewUnmanaged(context: Context, type: BulkType, name: string, lister: Lister): Promise<Found> {
  if (type !== "teardown" && originOf(name) === "leftover") return { refusal: "It has no record. Recover it first." };
  if (type !== "teardown") return { refusal: "Offshoot does not manage it, and can only tear it down." };
  const { plan } = await planUnmanagedTeardown(context, name, lister);
  return { project: plan.project, ...fromPlan(plan, plan.digest) };
}

/** What an action would do to each of one cluster's environments. One that cannot be reviewed is left alone, and stops no other. */
export async function review(context: Context, { type, names }: ReviewRequest): Promise<Review> {
  const lister = new Lister(context.cluster);
  // Without an index the pods are unknown, and the claims alone would give too low a figure.
  const isPriced = context.index && (type === "teardown" || type === "sleep");
  const items = await pLimit(AT_ONCE).map(new Set(names), async (name): Promise<Reviewed> => {
    const other = unmanagedIndexOf(context)?.get(name);
    const { project = null, branch = null, owner = "" } = other?.state ?? {};
    const requested = (other ?? context.index?.view(name))?.requested ?? NO_RESOURCES;
    const reviewOne = originOf(name) === "managed" ? reviewManaged : reviewUnmanaged;
    const reviewing: Promise<Found> =
      type === "recover" ? reviewRecovery(context, name, lister) : reviewOne(context, type, name, lister);
    const { storage = requested.storage, ...found } = await reviewing.catch((error: unknown): Found => {
      const failure = toOffshootError(error);
      if (/^(cluster-unreachable|cluster-credentials|interrupted)$/.test(failure.code)) throw failure;
      return { refusal: failure.message };
    });
    const freed = { ...requested, storage: type === "sleep" ? 0 : storage };
    return {
      name,
      ...clusterField(context),
      project,
      branch,
      owner,
      stamp: null,
      deletes: [],
      storedData: [],
      warnings: [],
      requested: { ...requested, storage },
      ...(isPriced && monthlyCostOf(freed, pricesOf(context))),
      ...found,
    };
  });
  return { items };
}
