import type { Logger } from "pino";
import type { Actor, Offshoot } from "@/lib/model/service";

/** What the pages and route handlers need of the server. They import no more of it, so the engine is loaded once. */
export interface Runtime {
  log: Logger;
  session: { secret: string; cookiePrefix: string };
  /** Whom the token of a sign-in link stands for, if anybody. */
  signInByLink(token: string): Actor | undefined;
  offshootFor(actor: Actor): Offshoot;
  /** Answers a request under /api/v1. `session` is who its cookie says that the caller is. */
  answer(request: Request, session: Actor | undefined): Promise<Response>;
  readiness(): Response;
}

// Next loads a module once each for routes, pages and the proxy, so a module variable would not be shared.
const key = Symbol.for("offshoot.runtime");
const holder: typeof globalThis & { [key]?: Runtime } = globalThis;

export function provideRuntime(provided: Runtime): void {
  holder[key] = provided;
}

export function runtime(): Runtime {
  if (holder[key]) return holder[key];
  throw new Error("The dashboard runs inside Offshoot's server. Start it with `npm run dev` or `offshoot serve`.");
}
