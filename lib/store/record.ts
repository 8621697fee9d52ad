import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { z } from "zod";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { ComponentCommits } from "@/lib/model/component";
import { Hold, Pin } from "@/lib/model/hold";
import { JobRun } from "@/lib/model/job-run";
import { Operation, Outcome } from "@/lib/model/operation";
import { Problem } from "@/lib/model/problem";
import { DeployOptions } from "@/lib/model/request";
import { Resources } from "@/lib/model/resources";
import { Share } from "@/lib/model/share";
import { Asleep } from "@/lib/model/sleep";
import { RolloutChecks } from "@/lib/rollout/checks";
import { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { Copy } from "@/lib/stack/copies/copy";
import { InventoryEntry } from "@/lib/stack/inventory";
import { Following } from "./branch-note";
import { ClonedRecord, CopyingRecord } from "./clone";
import { parseDocument, type DocumentKind } from "./document-kind";
import { TestsRecord } from "./tests";

/** What a server needs, beside the revision, to finish an operation that a server began. */
export const Resumption = z.object({
  options: DeployOptions.pick({ adopt: true, adoptSelector: true, resetDrift: true, prune: true }).strip().optional(),
  /** Every consent that the plan was given. The operation itself shows only the first few. */
  consents: z.array(z.string()).optional(),
  /** Of a teardown: it was asked for again, so a hook that fails does not stop it. */
  insists: z.boolean().optional(),
});
export type Resumption = z.infer<typeof Resumption>;

/** The hosts of an environment's Ingresses and HTTPRoutes, and whether every way in to it asks the gate. */
const Routes = z.object({
  hosts: z.array(z.string()),
  gated: z.boolean(),
  /** What the paths begin with, for each host of which it has only a part. */
  paths: z.record(z.string(), z.array(z.string())).optional(),
});
export type Routes = z.infer<typeof Routes>;

const StoredShare = Share.extend({ sha256: z.string() });
export type StoredShare = z.infer<typeof StoredShare>;

/** A record without its inventory: all that the live index holds of it. */
export const RecordHead = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string().nullable(),
  namespace: z.string(),
  ownsNamespace: z.boolean(),
  owner: z.string(),
  /** Of whoever launched it. */
  ownerId: z.string().optional(),
  /** `owner` is the author of its request. */
  ownedByAuthor: z.boolean().optional(),
  createdAt: z.string(),

  /** `deleted` is the tombstone of a complete teardown. */
  intent: z.enum(["running", "sleeping", "deleting", "deleted"]),
  labels: z.record(z.string(), z.string()),
  /** The labels that requests have set, which outrank the project's. An empty value is one that was taken off. */
  ownLabels: z.record(z.string(), z.string()).optional(),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  commitMessage: z.string().nullable(),
  ...ComponentCommits.shape,
  url: z.string().nullable(),
  routes: Routes.optional(),
  uploaded: z.boolean(),
  /** The current revision has secret parameters, so text from the cluster must pass through its redactor. */
  hasSecretParameters: z.boolean(),
  /** `hasSecretParameters` counts those that went into a Secret too. Without this, only the revisions can tell. */
  secretsTraced: z.boolean().optional(),
  revision: z.number().int(),
  /** Part of the restart stamp of moving tags. */
  redeploys: z.number().int(),
  deployedAt: z.string(),
  /** Set if the last deploy only followed a fallback or an override, which is no use of it: the time of the last other. */
  renewedAt: z.string().optional(),
  ttl: z.string().nullable(),
  expiresAt: z.string().nullable(),
  /** It has expired and sleeps `until` it is removed. This counts only while `expiresAt` is still `of`. */
  grace: z.object({ of: z.string(), until: z.string() }).optional(),
  /** The end that its owner was warned of. */
  warnedOf: z.string().optional(),
  /** Why an unattended teardown left it alone. This counts only until it is deployed again or renewed. */
  teardownStopped: z.object({ problem: Problem, deployedAt: z.string(), expiresAt: z.string().nullable() }).optional(),
  following: Following.optional(),
  hold: Hold.optional(),
  pin: Pin.optional(),
  /** Set from the start of a sleep until everything is awake again. `failure` is that of the last deploy. */
  sleep: Asleep.extend({
    failure: z.array(Problem),
    warnings: z.array(Problem).optional(),
    /** What its lasting pods requested just before. */
    awake: Resources.optional(),
  }).optional(),
  /** When it was last woken, or opened through its link. */
  usedAt: z.string().optional(),
  /** The last request that the gate admitted, and when that was stored. */
  opened: z.object({ at: z.string(), writtenAt: z.string() }).optional(),
  /** What guests may open it with. Newest first. */
  shares: z.array(StoredShare).optional(),
  /** The copies that it has a share in. Like the inventory, this grows before an apply and shrinks after it. */
  copies: z.array(Copy).optional(),

  clone: ClonedRecord.optional(),
  copying: CopyingRecord.optional(),

  /** From its teardown on, the parameters that a new launch is offered. The revisions that had them go. */
  lastParameters: z.record(z.string(), z.string()).optional(),
  /** The names of the secret parameters that it had been given, which a new launch needs again. */
  lastSecrets: z.array(z.string()).optional(),

  /** Whose hooks have yet to succeed, so that the next deploy or teardown runs them even if nothing else is left to do. */
  hooksDue: z.enum(["install", "upgrade", "pre-delete", "post-delete"]).optional(),

  /** Set while the newest operation writes, if a server is to finish it after an interruption. */
  resumption: Resumption.optional(),
  /** Set while the newest operation holds the Lease and waits for an image. */
  waitingFor: z.array(Problem).optional(),
  /** Asks the process that runs this operation to stop: for a person, or because it is `preempted` by a newer one. */
  cancellation: z.object({ operation: z.string(), by: z.string(), preempted: z.boolean().optional() }).optional(),

  /** The last amendments and restarts that had an idempotency key, so that a repeat does nothing. */
  appliedRequests: z.array(z.string()).optional(),

  /** Set when an apply ends, and judged against the live objects from then on. */
  rollout: z.object({
    startedAt: z.string(),
    policy: RolloutPolicy,
    tracked: z.array(Tracked),
    checks: RolloutChecks.optional(),
  }),
  tests: TestsRecord.optional(),
  /** `job` is the name of the Job that is made for it, and `uid` is set once that has been. */
  jobRun: JobRun.extend({ job: z.string(), uid: z.string().optional(), timeoutMs: z.number() }).optional(),
  /** Why the last apply or prune failed, or what holds a teardown. The live objects cannot tell this. */
  failure: z.array(Problem),
  /** How each stored revision's deploy ended, by revision number. */
  outcomes: z.record(z.string(), Outcome),
  /** Newest first. */
  operations: z.array(Operation),
});
export type RecordHead = z.infer<typeof RecordHead>;

export interface EnvironmentRecord extends RecordHead {
  inventory: InventoryEntry[];
}

/** What keeps an unattended teardown of an environment waiting for a person. */
export function stoppedTeardown({ teardownStopped: stopped, deployedAt, expiresAt }: RecordHead): Problem | undefined {
  return stopped?.deployedAt === deployedAt && stopped.expiresAt === expiresAt ? stopped.problem : undefined;
}

export function recordName(environment: string): string {
  return `offshoot-env-${environment}`;
}

/** A record with more characters of JSON than this is compressed. A smaller one stays readable with kubectl. */
const PLAIN_LENGTH = 128 * 1024;
const COMPRESSED = "record.json.br";

/** Brotli's window spans the record, so a name costs once, though the inventory, the rollout and a consent have it. */
export function compress(text: string): Buffer {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return brotliCompressSync(text, { params });
}

function jsonOf(stored: KubeObject): { name?: unknown } {
  const compressed = textAt(stored, ["binaryData", COMPRESSED]);
  const plain = (key: string): object => JSON.parse(textAt(stored, ["data", key]) ?? "") as object;
  if (!compressed) return { ...plain("record"), inventory: plain("inventory") } as object;
  const bytes = brotliDecompressSync(Buffer.from(compressed, "base64"), { maxOutputLength: 64 << 20 });
  return JSON.parse(bytes.toString()) as object;
}

/** By the environment's name. */
export const RECORD: DocumentKind<EnvironmentRecord> = {
  kind: "ConfigMap",
  holds: "record",
  name: recordName,
  shape: RecordHead.extend({ inventory: z.array(InventoryEntry) }),
  encode(record) {
    const { inventory, ...head } = record;
    const labels = { [labelKeys.recordOf]: head.name };
    const data = { record: JSON.stringify(head), inventory: JSON.stringify(inventory) };
    if (data.record.length + data.inventory.length <= PLAIN_LENGTH) {
      return { labels, data, binaryData: { [COMPRESSED]: undefined } };
    }
    const binaryData = { [COMPRESSED]: compress(JSON.stringify(record)).toString("base64") };
    return { labels, data: { record: undefined, inventory: undefined }, binaryData };
  },
  decode(stored) {
    const json = jsonOf(stored);
    if (recordName(String(json.name)) !== stored.metadata.name) throw new Error("It is another environment's.");
    return json;
  },
  repair: "Restore it from a backup, or delete it and take the objects over again with --adopt.",
};

/** Throws `newer-record` or `damaged-record`. */
export function decodeRecord(stored: KubeObject): EnvironmentRecord {
  return parseDocument(RECORD, stored).value;
}

/** Whether it is neither being torn down nor a tombstone. */
export function isLive({ intent }: RecordHead): boolean {
  return intent !== "deleting" && intent !== "deleted";
}
