import { toOffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { ADDRESS_HEADER, runtime } from "@/lib/server/runtime";

const FORM_BYTES = 16_384;

/** Reads a form that anybody may have sent. One over `FORM_BYTES` counts as empty. */
export async function readForm(request: Request): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    if ((size += chunk.length) > FORM_BYTES) return "";
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Counts a sign-in that failed. Gives the answer for an address that has had too many. */
export function countFailure(request: Request, attempt: string): Response | undefined {
  try {
    runtime().auth.failed(request.headers.get(ADDRESS_HEADER) ?? "", attempt);
    return undefined;
  } catch (error) {
    const headers = { "retry-after": String(limits.throttleSeconds), "cache-control": "no-store" };
    return new Response(`${toOffshootError(error).message} Wait a minute, and try again.`, { status: 429, headers });
  }
}
