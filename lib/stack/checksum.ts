import { createHmac } from "node:crypto";
import { isMap } from "@/lib/kube/object";

function sorted(_key: string, value: unknown): unknown {
  return isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** Keyed, so that nobody can test guesses at a Secret against it. The order of a map's keys does not count. */
export function checksum(key: string, value: unknown): string {
  return createHmac("sha256", key).update(JSON.stringify(value, sorted)).digest("hex");
}
