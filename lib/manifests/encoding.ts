import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Reads UTF-8, and UTF-16 by its byte order mark, as kubectl does. */
export function decodeText(data: Uint8Array): string {
  return legacyHookDecode(data);
}
