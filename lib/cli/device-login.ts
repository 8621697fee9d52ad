import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { userCodeOf } from "@/lib/access/device-code";
import { routeCall } from "@/lib/client/calls";
import { Endpoint } from "@/lib/client/endpoint";
import { refuse, toOffshootError } from "@/lib/model/error";
import type { LoginAnswer } from "@/lib/model/login";
import { httpRoutes } from "@/lib/model/routes";
import { delay, withTimeout } from "@/lib/model/waiting";
import { openBrowser } from "./browser";
import { type Invocation, interruptedError } from "./invocation";
import type { SavedLogin } from "./login-file";

const POLL_MS = 1000;
const ANSWER_MS = 20_000;
const WAIT_MINUTES = 10;

/** Shows a code, and waits until somebody has confirmed it on the server's page. */
export async function loginByCode(
  { terminal, signal }: Invocation,
  server: string,
  opens: boolean,
): Promise<SavedLogin> {
  const claim = {
    deviceCode: randomBytes(32).toString("hex"),
    device:
      hostname()
        .replace(/[^\w.-]/g, "-")
        .slice(0, 63) || "unnamed",
  };
  const endpoint = new Endpoint({ baseUrl: server });
  const ask = (): Promise<LoginAnswer> =>
    endpoint.json({ ...routeCall(httpRoutes.claimLogin, [claim]), signal: withTimeout(ANSWER_MS, signal) });

  const { origin = server } = await ask();
  const code = userCodeOf(claim.deviceCode);
  const page = `${origin}/login?code=${code}`;
  const opened = opens && (await openBrowser(page));
  terminal.note({ code, page }, (shown, style) => [
    `Your code is ${style.bold(shown.code)}. Confirm it ${opened ? "in the browser, at" : "at"}`,
    `  ${style.underline(shown.page)}`,
  ]);

  for (const end = Date.now() + WAIT_MINUTES * 60_000; Date.now() < end;) {
    await delay(POLL_MS, signal);
    if (signal.aborted)
      throw interruptedError("You are not signed in.", "Run the same command again when you want it.");
    // A server that restarts meanwhile has lost nothing.
    const answer = await ask().catch((error: unknown) => {
      if (!signal.aborted && !["unavailable", "internal"].includes(toOffshootError(error).class)) throw error;
    });
    if (!answer?.login) continue;
    const { id, person, expiresAt, token } = answer.login;
    return { server, id, person, expiresAt, token };
  }
  return refuse(
    "conflict",
    "not-confirmed",
    `The code was not confirmed within ${WAIT_MINUTES} minutes.`,
    "Run the same command again.",
  );
}
