import { createHmac } from "node:crypto";
import { isMap, type JsonMap } from "@/lib/kube/object";
import { mapInSlices } from "@/lib/model/time-slice";

/** A copy, since a replacer would take `JSON.stringify` off its fast path. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isMap(value)) return value;
  const copy: JsonMap = Object.create(null);
  for (const name of Object.keys(value).sort()) copy[name] = sorted(value[name]);
  return copy;
}

/** The same text for the same value, whatever the order of its maps' keys. Stored checksums depend on this form. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(sorted(value));
}

/** Keyed, so that nobody can test guesses at a Secret against it. */
export function checksum(key: string, value: unknown): string {
  return createHmac("sha256", key).update(canonicalJson(value)).digest("hex");
}

/** The checksum of `[head, ...lists]`, without holding the thread for long. */
export async function checksumOfLists(key: string, head: unknown, lists: string[][]): Promise<string> {
  const hmac = createHmac("sha256", key).update(canonicalJson([head]).slice(0, -1));
  for (const list of lists) {
    hmac.update(",[");
    await mapInSlices(list.entries(), ([index, text]) => hmac.update((index > 0 ? "," : "") + JSON.stringify(text)));
    hmac.update("]");
  }
  return hmac.update("]").digest("hex");
}
