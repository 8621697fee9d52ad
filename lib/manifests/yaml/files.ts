import { limits } from "@/lib/model/limits";
import { mapInSlices, yieldIfBusy } from "@/lib/model/time-slice";
import { Unrenderable } from "@/lib/manifests/boundary";
import type { YamlContext } from "@/lib/manifests/ledger";
import { overLimit, Unreadable } from "@/lib/manifests/limits";
import type { DocumentText } from "./documents";
import { cachedDocument, cacheDocument, keyOfText, parseQuickly, QUICK, type Parsed } from "./parse";
import { yamlTasks, type Failure } from "./tasks";
import { inYamlWorker } from "./thread";
import { unpackTree } from "./transfer";

interface YamlFile {
  path: string;
  text: string;
}

export interface FileDocument extends DocumentText {
  file: string;
  key: string;
  parsed?: Parsed;
}

function refusal(
  { complaint, line = 1 }: Failure,
  at: Pick<FileDocument, "file" | "offset"> | undefined,
): Unrenderable {
  return new Unrenderable(complaint, at?.file ?? "", line + (at?.offset ?? 0));
}

function blaming(file: string | undefined): (error: unknown) => never {
  return (error) => {
    throw error instanceof Unreadable ? new Unrenderable(error.complaint, file ?? "") : error;
  };
}

async function documentsIn(files: readonly YamlFile[], reading: YamlContext): Promise<FileDocument[][]> {
  const long = files.find(({ text }) => text.length > 2 * QUICK.characters);
  const texts = files.map(({ text }) => text);
  let found = 0;
  const split = long
    ? await inYamlWorker("split", { texts, found }, reading).catch(blaming(long.path))
    : await mapInSlices(texts, (text) => {
        const [documents = []] = yamlTasks.split({ texts: [text], found });
        found += documents.length;
        return documents;
      });
  const all = files.map(({ path }, index) => split[index]?.map((one) => ({ ...one, file: path, key: "" })) ?? []);
  const surplus = all.flat()[limits.objects];
  if (surplus) throw refusal({ complaint: overLimit.objects }, surplus);
  return all;
}

async function parseInWorker(documents: FileDocument[], room: number, reading: YamlContext): Promise<void> {
  const texts = documents.map(({ text }) => text);
  const longest = documents.reduce((a, b) => (b.text.length > a.text.length ? b : a));
  const answer = await inYamlWorker("parse", { texts, room }, reading).catch(blaming(longest.file));
  if (!Array.isArray(answer)) throw refusal(answer, documents[answer.index]);
  await mapInSlices(answer.entries(), ([index, { tokens, tree: sent }]) => {
    const tree = "complaint" in sent ? new Unreadable(sent.complaint, sent.line) : unpackTree(sent);
    const document = documents[index];
    if (document) document.parsed = cacheDocument(document.key, document.text, { tokens, tree });
  });
}

/**
 * Each file's documents, parsed: a little on this thread, and more in a worker. Throws `Unrenderable` for more than
 * `room` tokens, and past any other limit that is known before parsing.
 */
export async function parseFiles(
  files: readonly YamlFile[],
  room: number,
  reading: YamlContext,
): Promise<FileDocument[][]> {
  const byFile = await documentsIn(files, reading);
  const remaining: FileDocument[] = [];
  let [left, quick] = [room, QUICK.tokens];
  for (const document of byFile.flat()) {
    await yieldIfBusy();
    reading.signal?.throwIfAborted();
    const key = (document.key = keyOfText(document.text));
    document.parsed = reading.ledger?.documents.get(key) ?? cachedDocument(key);
    if (!document.parsed && remaining.length === 0) {
      const parsed = parseQuickly(document.text, quick);
      // A document with an error was read several times.
      quick -= parsed?.tree instanceof Unreadable ? 4 * parsed.tokens : (parsed?.tokens ?? 0);
      document.parsed = parsed && cacheDocument(key, document.text, parsed);
    }
    if (!document.parsed) remaining.push(document);
    else if ((left -= document.parsed.tokens) < 0) throw refusal({ complaint: overLimit.allTokens }, document);
  }
  if (remaining.length > 0) await parseInWorker(remaining, left, reading);
  return byFile;
}

/** Throws `Unreadable`. */
export function treeOf({ parsed }: Pick<FileDocument, "parsed">): Exclude<Parsed["tree"], Unreadable> {
  const tree = parsed?.tree ?? new Unreadable(overLimit.descriptor);
  if (tree instanceof Unreadable) throw tree;
  return tree;
}
