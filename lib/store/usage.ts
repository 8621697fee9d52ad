import { brotliDecompressSync } from "node:zlib";
import { z } from "zod";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import type { DocumentKind } from "./document-kind";
import { compress } from "./record";

export const DAY_SECONDS = 86_400;
const KEY = "usage.json.br";
/** The longest that 13 months can be. */
const DAYS_KEPT = 397;

/**
 * Whole numbers, each multiplied by seconds: environments, millicores, MiB of memory, MiB of storage, and the
 * millicores and MiB of memory that sleep saved.
 */
const Amounts = z.array(z.number());
export type Amounts = z.infer<typeof Amounts>;

const UsageGrouping = z.object({
  /** `owner`, or `label:KEY`. */
  name: z.string(),
  /** Rows were dropped for room, so what the rows lack of the total is not just that which has no such label. */
  cut: z.boolean().optional(),
  rows: z.array(z.tuple([z.string(), Amounts])),
});
export type UsageGrouping = z.infer<typeof UsageGrouping>;

const ProjectUsage = z.object({
  name: z.string().nullable(),
  total: Amounts,
  /** Whole groupings were dropped for room. */
  cut: z.boolean().optional(),
  groupings: z.array(UsageGrouping),
});
export type ProjectUsage = z.infer<typeof ProjectUsage>;

/** One cluster's totals of one day in UTC. They are kept by project, since that decides who may see them. */
export const UsageDay = z.object({
  /** The second of the day, by the API server's clock, before which nothing more is added but in `gaps`. */
  until: z.number(),
  /** The last times before `until` that were passed over, which another server may have measured and yet to write. */
  gaps: z.array(z.tuple([z.number(), z.number()])).optional(),
  /** How many of its seconds were measured. */
  measured: z.number(),
  projects: z.array(ProjectUsage),
  /** Of the projects that there was no room for. */
  rest: Amounts.optional(),
});
export type UsageDay = z.infer<typeof UsageDay>;

/** By date, such as 2030-01-31. */
export const USAGE: DocumentKind<UsageDay> = {
  kind: "ConfigMap",
  holds: "usage",
  name: (date) => `offshoot-usage-${date}`,
  shape: UsageDay,
  encode: (day) => ({ binaryData: { [KEY]: compress(JSON.stringify(day)).toString("base64") } }),
  decode(stored) {
    const bytes = Buffer.from(textAt(stored, ["binaryData", KEY]) ?? "", "base64");
    return JSON.parse(brotliDecompressSync(bytes, { maxOutputLength: 8 << 20 }).toString()) as unknown;
  },
};

/** Undefined for a copy that somebody made under another name. */
export function usageDateOf({ metadata }: KubeObject): string | undefined {
  return /^offshoot-usage-(\d{4}-\d\d-\d\d)$/.exec(metadata.name)?.[1];
}

/** The date in UTC of a time in milliseconds. */
export function utcDate(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function oldestUsageDate(now: number): string {
  return utcDate(now - DAYS_KEPT * DAY_SECONDS * 1000);
}

/** `one` and `times` times `other`. */
export function addAmounts(one: Amounts = [], other: Amounts, times: number = 1): Amounts {
  return (one.length > other.length ? one : other).map((_, at) => (one[at] ?? 0) + (other[at] ?? 0) * times);
}

/** Orders amounts where there are no prices, by the usual ratio: a core is worth 8 GiB of memory or 250 of storage. */
export function weightOf([environments = 0, cpu = 0, memory = 0, storage = 0]: Amounts): number {
  return environments + cpu + memory / 8 + storage / 256;
}
