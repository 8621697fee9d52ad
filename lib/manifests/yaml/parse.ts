import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Unreadable } from "@/lib/manifests/limits";
import { hideBraces } from "@/lib/manifests/variables";
import { TooManyRepairs } from "./lenient";
import { countTokens, parseSyntax } from "./syntax";
import { buildTree, type Tree } from "./tree";

/** One document. Its tree is shared, and must not be changed. */
export interface Parsed {
  tokens: number;
  tree: Tree | Unreadable;
}

/** The most that is parsed in one go on the thread that serves requests: some tens of milliseconds' worth. */
export const QUICK = { tokens: 20_000, characters: 256 * 1024, repairs: 200_000 };

/** In characters of source. A tree takes about ten times as many bytes. */
const CACHE_SIZE = 4_000_000;

/** Variables are filled in later, so every environment of a project shares these. */
const cache = new LRUCache<string, Parsed>({ maxSize: CACHE_SIZE });

export function keyOfText(text: string): string {
  return createHash("sha256").update(text, "utf16le").digest("base64");
}

export function cachedDocument(key: string): Parsed | undefined {
  return cache.get(key);
}

export function cacheDocument(key: string, text: string, parsed: Parsed): Parsed {
  const { tree } = parsed;
  if (!(tree instanceof Unreadable)) cache.set(key, parsed, { size: Math.max(text.length, tree.root.size * 10) + 100 });
  return parsed;
}

/** Gives nothing for a document that would take long: one with more than `most` tokens, or with much to repair. */
export function parseQuickly(written: string, most: number): Parsed | undefined {
  if (written.length > QUICK.characters) return undefined;
  // Parsed from a copy: a slice of a string keeps all of that string, here the whole file, in memory.
  const text = hideBraces(structuredClone(written));
  const tokens = countTokens(text, most);
  if (tokens > most) return undefined;
  try {
    return { tokens, tree: buildTree(parseSyntax(text, QUICK.repairs)) };
  } catch (error) {
    if (error instanceof TooManyRepairs) return undefined;
    if (error instanceof Unreadable) return { tokens, tree: error };
    throw error;
  }
}
