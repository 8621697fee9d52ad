import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { CookiePass, GatePasses } from "@/lib/access/gate-pass";
import { within } from "@/lib/model/waiting";
import type { Context } from "@/lib/operations/context";
import type { AppAddress } from "./request";
import type { GateSite } from "./sites";

const CODE_MS = 60_000;
const WRITE_MS = 3000;
const MOST_REMEMBERED = 10_000;

const CREDENTIAL = /([?&])offshoot-(code|share)=([\w.-]*)(&|$)/;

/** Takes a one-time code or a guest's token out of an address, and leaves the rest as it was. */
export function splitCredential(address: AppAddress): { kind: string; value: string; rest: AppAddress } | undefined {
  const [found, before = "", kind = "", value = "", after] = CREDENTIAL.exec(address.target) ?? [];
  if (!found) return undefined;
  return { kind, value, rest: { ...address, target: address.target.replace(found, after ? before : "") } };
}

/** The one-time codes that carry a cookie to an application's host. Any server can make one, and any can take it. */
export class GateCodes {
  private readonly spentHere = new LRUCache<string, true>({ max: MOST_REMEMBERED });
  /** One server's writes would otherwise race each other. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly context: Pick<Context, "store" | "clock" | "index">,
    private readonly passes: GatePasses,
  ) {}

  /** The code goes into the query, since the controller may have a route for no other path of the host. */
  async attach(address: AppAddress, cookie: CookiePass): Promise<AppAddress> {
    const id = randomBytes(12).toString("base64url");
    const until = this.context.clock.now() + CODE_MS;
    const code = await this.passes.seal({ use: "code", id, audience: cookie.audience, until, cookie });
    return { ...address, target: `${address.target}${address.target.includes("?") ? "&" : "?"}offshoot-code=${code}` };
  }

  /** Gives the cookie the first time. While the cluster is away, each server knows only the codes that it has taken. */
  async redeem(text: string, { audience, address }: GateSite): Promise<CookiePass | undefined> {
    const code = await this.passes.open(text, { use: "code", audience, now: this.context.clock.now() });
    if (code?.cookie.host !== address.host || this.spentHere.has(code.id)) return undefined;
    this.spentHere.set(code.id, true);
    if (this.context.index?.error) return code.cookie;
    const spending = this.inTurn(() => this.spend(code));
    return (await within(WRITE_MS, spending).catch(() => undefined)) === false ? undefined : code.cookie;
  }

  private async spend({ id, until }: { id: string; until: number }): Promise<boolean> {
    const { store, clock } = this.context;
    let isFirst = false;
    await store.spentCodes.update((spent) => {
      isFirst = !spent.some((each) => each.id === id);
      return isFirst ? [...spent.filter((each) => each.until > clock.now()), { id, until }] : spent;
    });
    return isFirst;
  }
}
