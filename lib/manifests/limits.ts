import { limits } from "@/lib/model/limits";
import { count } from "@/lib/model/text";
import type { UnlocatedProblem } from "./manifest";

const size = `${limits.manifestBytes / 2 ** 20} MiB`;

/** The problem to report for each limit that manifests can exceed. */
export const overLimit = {
  objects: {
    code: "too-many-objects",
    message: `The manifests hold more than the limit of ${count(limits.objects, "object")} for one environment.`,
    fix: "Name only the folder that this environment needs, or split it into several environments.",
  },
  bytes: {
    code: "too-large",
    message: `The manifests are larger than the limit of ${size} for one environment.`,
    fix: "Name only the folder that this environment needs, and keep large data in an image or a volume.",
  },
  expandedBytes: {
    code: "too-large",
    message: `With aliases and variables filled in, the manifests are larger than the limit of ${size} for one environment.`,
    fix: "Repeat large values less often, or keep them in one ConfigMap.",
  },
  nesting: {
    code: "too-deep",
    message: `This is nested deeper than the limit of ${limits.nesting} levels.`,
    fix: "Look for brackets that are never closed. Keep deeply nested data as text.",
  },
  aliases: {
    code: "too-many-aliases",
    message: `The YAML aliases expand to more than the limit of ${count(limits.aliasValues, "value")}.`,
    fix: "Look for aliases of lists or maps that hold aliases themselves, and write those out.",
  },
  tokens: {
    code: "too-large",
    message: `This document has more than the limit of ${count(limits.documentTokens, "token")} (keys, values and punctuation).`,
    fix: "Split a List into documents with --- between them. Keep large data as text.",
  },
  allTokens: {
    code: "too-large",
    message: `The YAML has more than the limit of ${count(limits.tokens, "token")} (keys, values and punctuation) for one environment.`,
    fix: "Keep large data as text, in an image or in a volume, or split it into several environments.",
  },
  descriptor: {
    code: "too-large",
    message: "This file is larger than the limit of 256 KiB or 20,000 tokens for a file that describes a chart.",
    fix: "Keep data in the chart's values or files.",
  },
  value: {
    code: "too-large",
    message: `A value in this document is larger than the limit of ${limits.valueBytes / 2 ** 20} MiB.`,
    fix: "Kubernetes stores about 1 MiB in one object. Keep large data in an image or a volume.",
  },
  entries: {
    code: "too-many-files",
    message: `The folder holds more than the limit of ${limits.folderEntries.toLocaleString("en")} files and folders.`,
    fix: "Name the folder that holds the manifests, not one above it.",
  },
  time: {
    code: "render-timeout",
    message: `Reading the manifests took longer than the limit of ${limits.renderMilliseconds / 1000} s.`,
    fix: "Name only the folder that this environment needs, or split it into several environments.",
  },
} satisfies Record<string, UnlocatedProblem>;

/** Ends the reading of a document, or with a limit, of everything. */
export class Unreadable extends Error {
  constructor(
    readonly complaint: UnlocatedProblem,
    readonly line?: number,
  ) {
    super(complaint.message);
  }
}

export function isLimit(complaint: UnlocatedProblem): boolean {
  return Object.values(overLimit).some(({ code }) => code === complaint.code);
}
