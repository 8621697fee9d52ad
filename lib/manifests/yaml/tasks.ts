import { limits } from "@/lib/model/limits";
import { overLimit, Unreadable } from "@/lib/manifests/limits";
import type { UnlocatedProblem } from "@/lib/manifests/manifest";
import { hideBraces } from "@/lib/manifests/variables";
import { documentsOf, type DocumentText } from "./documents";
import { printYaml } from "./print";
import { countTokens, parseSyntax } from "./syntax";
import { packTree } from "./transfer";
import { buildTree } from "./tree";

/** An `Unreadable` that can be sent to another thread. */
export interface Failure {
  complaint: UnlocatedProblem;
  line?: number;
}

function orFailure<T>(work: () => T): T | Failure {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unreadable) return { complaint: error.complaint, line: error.line };
    throw error;
  }
}

/** Each file's documents. It stops at the first that is past the limit of objects, of which `found` are known already. */
function split({ texts, found }: { texts: string[]; found: number }): DocumentText[][] {
  let count = found;
  return texts.map((text) => {
    const documents: DocumentText[] = [];
    for (const document of count > limits.objects ? [] : documentsOf(text)) {
      documents.push(document);
      if (++count > limits.objects) break;
    }
    return documents;
  });
}

type Parsing = (Failure & { index: number }) | { tokens: number; tree: Uint8Array | Failure }[];

/** Counts all documents before it parses any, so that more than `room` tokens are refused soon. */
function parse({ texts, room }: { texts: string[]; room: number }): Parsing {
  const counted: { text: string; tokens: number }[] = [];
  let left = room;
  for (const [index, written] of texts.entries()) {
    const text = hideBraces(written);
    const tokens = orFailure(() => countTokens(text, left));
    if (typeof tokens !== "number") return { ...tokens, index };
    if ((left -= tokens) < 0) return { complaint: overLimit.allTokens, index };
    counted.push({ text, tokens });
  }
  return counted.map(({ text, tokens }) => ({ tokens, tree: orFailure(() => packTree(buildTree(parseSyntax(text)))) }));
}

function print(jsons: string[]): string[] {
  return jsons.map((json) => printYaml(JSON.parse(json)));
}

/** What the worker does. */
export const yamlTasks = { split, parse, print };
