import { createHash, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import type { Pipeline } from "@/lib/model/forge";
import type { CheckReport, KnownRequest, StatusState } from "@/lib/store/branch-note";
import type { Rest } from "./rest";
import type { Workflow } from "./workflows";

/** A parsed webhook delivery. With neither a branch nor a pipeline there is nothing to reconcile, and `ignored` says why. */
export interface Delivery {
  /** Such as "Push" or "!12 merged". */
  event: string;
  repository?: string;
  ignored?: string;
  branch?: string;
  /** The branch was deleted. */
  deleted?: boolean;
  request?: KnownRequest;
  reopened?: boolean;
  /** The request's `labels` cannot be believed, so those that are known stand. */
  labelsUnknown?: boolean;
  /** One of a commit's checks. `mayBeMergedResult`: the commit may be the forge's own merge of the branch into its target. */
  pipeline?: CheckReport & { commit: string; mayBeMergedResult?: boolean };
}

/** A commit of a branch, and that branch's open request. */
export interface PipelineSubject {
  commit: string;
  branch: string;
  request?: Pick<KnownRequest, "number" | "fork" | "sourceBranch">;
}

export interface CommitStatus {
  name: string;
  state: StatusState;
  description: string;
  url?: string;
}

export interface ForgeApi {
  openRequests(): Promise<KnownRequest[]>;
  request(number: number): Promise<KnownRequest | undefined>;
  /** The newest requests whose target is this branch, in any state. */
  requestsInto(branch: string): Promise<KnownRequest[]>;
  /** False for a branch that is gone. */
  isProtected(branch: string): Promise<boolean>;
  /** Whether the forge's own CI has run in the repository. */
  hasPipelines(): Promise<boolean>;
  /** Leaves Offshoot's own commit statuses out. */
  pipeline(subject: PipelineSubject): Promise<Pipeline>;
  comments(number: number): Promise<{ id: number; body: string; author?: string }[]>;
  /** The token's user, unless it has none that can be asked for. */
  user(): Promise<string | undefined>;
  /** Gives the comment's id. */
  addComment(number: number, body: string): Promise<number>;
  /** False if the comment is gone. */
  editComment(number: number, id: number, body: string): Promise<boolean>;
  /** False if the commit cannot take a status yet, so that it is to be sent again. */
  setStatus(subject: PipelineSubject, status: CommitStatus): Promise<boolean>;
}

/** All that differs between GitLab, GitHub and Gitea. */
export interface Forge {
  name: string;
  isGenuine(headers: Headers, body: Buffer, secret: string): boolean;
  /** A repeat has the same. */
  deliveryId(headers: Headers): string | null;
  /** Throws a ZodError if the payload lacks what its kind of event has. */
  readDelivery(headers: Headers, payload: unknown): Delivery;
  /** The pipelines that a checkout defines, for when there is no token. */
  workflows(checkout: string): Promise<Workflow[]>;
  /** The query parameter for a page's size, where that is not `per_page`. */
  pageSize?: string;
  apiAddress(url: string): string;
  api(rest: Rest, repository: string, requiredChecks?: string[]): ForgeApi;
}

/** The names of Offshoot's commit statuses start with this. */
export const STATUS_PREFIX = "offshoot/";

/** Compares in constant time. Hashing first makes the lengths equal. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

export const BranchRules = z.object({ protected: z.boolean().nullish() });

export const CommitId = z.string().regex(/^[0-9a-f]{40}$/);

/** A web address, or null if it is not safe to put in a link. */
export const SafeLink = z
  .string()
  .regex(/^https?:\/\/\S{1,1000}$/i)
  .nullable()
  .catch(null);

/** Milliseconds, from ISO 8601 or the `2013-12-03 17:23:34 UTC` of GitLab's deliveries. */
export const Time = z
  .string()
  .nullish()
  .transform((text) => Date.parse(text ?? "") || undefined);

export const Title = z
  .string()
  .catch("")
  .transform((text) => text.slice(0, 300));

export const CheckName = z.string().transform((text) => text.slice(0, 300));

/** A delivery's JSON. GitHub and Gitea can send it as a field of a form. */
export function payloadOf(body: Buffer): string {
  const text = new TextDecoder().decode(body);
  return text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text;
}

export function branchOfRef(ref: string): string | undefined {
  return /^refs\/heads\/(.+)$/s.exec(ref)?.[1];
}
