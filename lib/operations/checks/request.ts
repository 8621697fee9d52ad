import type { AddressCheck } from "@/lib/model/checks";
import { withTimeout } from "@/lib/model/waiting";
import { createDispatcher, isUnderLocalhost } from "@/lib/network/dispatcher";
import type { RolloutChecks } from "@/lib/rollout/checks";

const REQUEST_MS = 10_000;
const MOST_BYTES = 1 << 20;
const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** What came of asking. `url` is the last that was asked. */
export type Reply = { url: URL } & (
  | { type: "gate"; status: number; reason: string }
  | { type: "answer"; status: number; body: string }
  | { type: "redirect"; status: number; location: string; endless: boolean }
  | { type: "error"; code: string; message: string }
);

async function readBody({ body }: Response, enough: (text: string) => boolean): Promise<string> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];
  // Leaving the loop cancels the rest.
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    text += decoder.decode(chunk.subarray(0, MOST_BYTES - bytes), { stream: true });
    if ((bytes += chunk.length) >= MOST_BYTES || enough(text)) break;
  }
  return text;
}

export function hasWantedStatus({ status: wanted }: AddressCheck, status: number): boolean {
  return wanted === undefined ? status >= 200 && status < 300 : status === wanted;
}

function isOwn({ address, hosts }: RolloutChecks, url: URL): boolean {
  if (!/^https?:$/.test(url.protocol) || url.username || url.password) return false;
  return url.port === new URL(address).port && hosts.includes(url.hostname);
}

/** `fetch` wraps what the socket said, once for each address that it tried. */
function causeOf(error: unknown): { code: string; message: string } {
  const { cause, errors, code, name, message } = Object(error);
  if (cause ?? errors?.[0]) return causeOf(cause ?? errors[0]);
  return { code: String(typeof code === "string" ? code : name), message: String(message) };
}

/** Asks one check's path. It follows redirects only among the environment's own hosts, and rejects only on `signal`. */
export async function requestCheck(
  checks: RolloutChecks,
  check: AddressCheck,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<Reply> {
  const limited = withTimeout(REQUEST_MS, signal);
  let url = new URL(checks.address + check.path);
  const dispatcher = isUnderLocalhost(url) ? await createDispatcher() : undefined;
  try {
    for (let redirects = 0; ; redirects++) {
      const response = await fetch(url, { headers, redirect: "manual", signal: limited, dispatcher } as RequestInit);
      const { status } = response;
      const reason = response.headers.get("x-offshoot-gate");
      if (reason !== null) {
        await response.body?.cancel();
        return { type: "gate", url, status, reason };
      }
      const location = response.headers.get("location");
      const isWanted = hasWantedStatus(check, status);
      if (isWanted || location === null || !REDIRECTS.includes(status)) {
        const body = await readBody(response, (text) => isWanted && text.includes(check.contains ?? ""));
        return { type: "answer", url, status, body };
      }
      await response.body?.cancel();
      const next = URL.parse(location, url.href);
      if (!next || !isOwn(checks, next)) return { type: "redirect", url, status, location, endless: false };
      if (redirects === MOST_REDIRECTS) return { type: "redirect", url, status, location, endless: true };
      url = next;
    }
  } catch (error) {
    signal.throwIfAborted();
    return { type: "error", url, ...causeOf(error) };
  } finally {
    await dispatcher?.destroy();
  }
}
