import { limits } from "@/lib/model/limits";
import { mapInSlices } from "@/lib/model/time-slice";
import { Unrenderable } from "./boundary";
import { Expander, type Expanded } from "./expand";
import { RenderLedger, type YamlContext } from "./ledger";
import { Unreadable } from "./limits";
import { requireUsable } from "./unusable";
import type { Variables } from "./variables";
import { documentsOf } from "./yaml/documents";
import { parseFiles, treeOf, type FileDocument } from "./yaml/files";
import { cachedDocument, cacheDocument, keyOfText, parseQuickly, QUICK } from "./yaml/parse";

function expanded(expander: Expander, document: Pick<FileDocument, "file" | "offset" | "parsed">): Expanded {
  const { file, offset } = document;
  try {
    const result = expander.expand(treeOf(document).root);
    return { ...result, lineOf: (path) => result.lineOf(path) + offset };
  } catch (error) {
    throw error instanceof Unreadable ? new Unrenderable(error.complaint, file, (error.line ?? 1) + offset) : error;
  }
}

/** The documents of YAML files that are not read as manifests. Without `variables`, none is filled in. */
export async function readDataFiles(
  files: readonly { path: string; text: string }[],
  { signal, ledger = new RenderLedger() }: YamlContext,
  variables?: Variables,
): Promise<Expanded[]> {
  const key = (await mapInSlices(files, ({ path, text }) => path + keyOfText(requireUsable(text, path)))).join();
  const room = limits.tokens - ledger.inputTokens + (ledger.inputs.get(key) ?? 0);
  const documents = (await parseFiles(files, room, { signal, ledger })).flat();
  const tokens = documents.reduce((sum, { parsed }) => sum + (parsed?.tokens ?? 0), 0);
  if (!ledger.inputs.has(key)) ledger.inputTokens += tokens;
  ledger.inputs.set(key, tokens);
  const expander = new Expander(variables);
  return mapInSlices(documents, (document) => expanded(expander, document));
}

/** The documents of one such file, such as a Kustomization. */
export function readData(text: string, path: string, reading: YamlContext, variables?: Variables): Promise<Expanded[]> {
  return readDataFiles([{ path, text }], reading, variables);
}

/** The first document of a file that is always small, such as Chart.yaml. A large one is refused. */
export function readDescriptor(text: string, file: string): Expanded | undefined {
  if (text.length > QUICK.characters) return expanded(new Expander(undefined), { file, offset: 0 });
  const [first] = documentsOf(requireUsable(text, file));
  if (!first) return undefined;
  const key = keyOfText(first.text);
  const parsed = cachedDocument(key) ?? parseQuickly(first.text, QUICK.tokens);
  if (parsed) cacheDocument(key, first.text, parsed);
  return expanded(new Expander(undefined), { file, offset: first.offset, parsed });
}
