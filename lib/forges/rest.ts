import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { z } from "zod";
import { fetchFailure, OffshootError } from "@/lib/model/error";
import type { Clock } from "@/lib/model/service";
import type { GitHubApp } from "@/lib/sources/github-app";

const TIMEOUT_MS = 10_000;
const MAX_PAGES = 100;
const MAX_REMEMBERED = 2000;
/** How long nothing is sent after a forge has failed: this at first, and twice as long each time. */
const PAUSE_MS = { first: 1000, longest: 60_000 };

interface Connection {
  /** Such as "GitLab". */
  forge: string;
  address: string;
  /** One of these two gives the token. */
  tokenEnv?: string;
  app?: GitHubApp;
  /** The query parameter for a page's size, where that is not `per_page`. */
  pageSize?: string;
  clock: Clock;
}

interface Answer {
  value: unknown;
  /** The query of the next page. */
  next?: string;
  etag?: string;
}

/** The forge answered, and said no. */
class Refusal extends OffshootError {
  constructor(
    { forge, tokenEnv, app }: Connection,
    readonly status: number,
    readonly words: string,
    call: string,
  ) {
    super({
      class: "invalid",
      code: "forge-refused",
      message: `${forge} answered ${call} with ${status}${words && `: ${words}`}.`,
      fix: `Check that ${app ? "the app" : `the token in ${tokenEnv} has not expired and`} has the rights for this, and check forge.url and forge.repository.`,
    });
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is Refusal {
  return error instanceof Refusal && statuses.includes(error.status);
}

/** For a `catch`: these answers give `undefined`. */
export function unlessRefused(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, ...statuses)) throw error;
    return undefined;
  };
}

/** Only the query is taken: behind a proxy, a forge may name another host, which must not get the token. */
function nextQuery(headers: Headers): string | undefined {
  return /<[^>?]*\?([^>]*)>;\s*rel="next"/.exec(headers.get("link") ?? "")?.[1];
}

const shapeIds = new WeakMap<object, number>();
let lastShapeId = 0;

/** What is remembered of an answer is what a shape made of it, and two callers may read one path with different shapes. */
function cacheKey(path: string, shape: z.ZodType): string {
  const reader = shape instanceof z.ZodArray ? shape.element : shape;
  if (!shapeIds.has(reader)) shapeIds.set(reader, ++lastShapeId);
  return `${shapeIds.get(reader)} ${path}`;
}

/** A forge's REST API, with paging, conditional requests, and silence while it is down or the rate limit is used up. */
export class Rest {
  private readonly inTurn = pLimit(4);
  private readonly remembered = new LRUCache<string, Answer>({ max: MAX_REMEMBERED });
  private pause: { until: number; error: OffshootError } | undefined;
  private failures = 0;

  readonly address: string;
  readonly clock: Clock;

  constructor(private readonly connection: Connection) {
    this.address = connection.address;
    this.clock = connection.clock;
  }

  async get<Value>(path: string, shape: z.ZodType<Value>): Promise<Value> {
    return (await this.call("GET", path, shape)).value;
  }

  /** Every page. `shape` gives one page's items. */
  async list<Item>(path: string, query: Record<string, string>, shape: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    let next: string | undefined = String(
      new URLSearchParams({ ...query, [this.connection.pageSize ?? "per_page"]: "100" }),
    );
    for (let page = 0; next !== undefined && page < MAX_PAGES; page++) {
      const answer: { value: Item[]; next?: string } = await this.call("GET", `${path}?${next}`, shape);
      items.push(...answer.value);
      next = answer.next;
    }
    return items;
  }

  async send<Value>(method: string, path: string, body: object, shape: z.ZodType<Value>): Promise<Value> {
    return (await this.call(method, path, shape, body)).value;
  }

  private call<Value>(
    method: string,
    path: string,
    shape: z.ZodType<Value>,
    body?: object,
  ): Promise<Answer & { value: Value }> {
    return this.inTurn(async () => {
      if (this.pause && this.connection.clock.now() < this.pause.until) throw this.pause.error;
      const key = cacheKey(path, shape);
      const known = method === "GET" ? this.remembered.get(key) : undefined;
      const send = (): ReturnType<Rest["exchange"]> => this.exchange(method, path, body, known?.etag);
      const first = await send();
      // An app's token can be revoked before its time, and the app can get another.
      const revoked = first.response.status === 401 ? this.connection.app : undefined;
      revoked?.discard(first.token);
      const { response, text, token } = revoked ? await send() : first;
      const call = `${method} ${path.split("?")[0]}`;
      this.check(response, text.replaceAll(token, "(hidden)"), call);
      const answer = known && response.status === 304 ? known : this.decode(response, text, shape, call);
      this.remembered.delete(key);
      if (method === "GET" && answer.etag) this.remembered.set(key, answer);
      return answer as Answer & { value: Value };
    });
  }

  private async token(): Promise<string> {
    const { tokenEnv = "", app, forge } = this.connection;
    if (app) return app.token();
    const token = process.env[tokenEnv]?.trim() ?? "";
    if (/^[!-~]+$/.test(token)) return token;
    throw new OffshootError({
      class: "invalid",
      code: "forge-token",
      message: `${tokenEnv}, which holds the token for ${forge}, ${token ? "has characters that no token has" : "is not set"}.`,
      fix: `Set ${tokenEnv} where Offshoot runs, and start it again.`,
    });
  }

  private async exchange(
    method: string,
    path: string,
    body?: object,
    etag?: string,
  ): Promise<{ response: Response; text: string; token: string }> {
    const token = await this.token();
    const headers = {
      authorization: `Bearer ${token}`,
      accept: "application/json",
      "user-agent": "offshoot",
      ...(body && { "content-type": "application/json" }),
      ...(etag && { "if-none-match": etag }),
    };
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const response = await fetch(this.connection.address + path, {
        method,
        headers,
        body: JSON.stringify(body),
        signal,
      });
      return { response, text: await response.text(), token };
    } catch (error) {
      throw this.down(fetchFailure(error));
    }
  }

  private check({ status, headers }: Response, text: string, call: string): void {
    const now = this.connection.clock.now();
    const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
    const usedUp = header("ratelimit-remaining") === "0";
    const limited =
      status === 429 || (status === 403 && (usedUp || headers.has("retry-after") || /rate limit/i.test(text)));
    if (limited || usedUp) {
      const untilReset = usedUp ? Number(header("ratelimit-reset")) * 1000 - now : 0;
      const wait = Number(headers.get("retry-after")) * 1000 || (untilReset > 0 ? untilReset : limited ? 60_000 : 0);
      const until = now + Math.min(wait, 3_600_000);
      const error = new OffshootError({
        class: "unavailable",
        code: "forge-rate-limit",
        message: `${this.connection.forge}'s rate limit is used up until ${new Date(until).toISOString()}.`,
        fix: "Offshoot carries on then. If it keeps happening, raise forge.poll, or give Offshoot a token of its own.",
      });
      this.pause = { until, error };
      if (limited) throw error;
    }
    if (status >= 500) throw this.down(`it answered with ${status}`);
    this.failures = 0;
    if (status < 400) return;
    const words = /"(?:message|error)"\s*:\s*"([^"]*)/.exec(text)?.[1] ?? "";
    throw new Refusal(this.connection, status, words.slice(0, 200), call);
  }

  private decode({ headers }: Response, text: string, shape: z.ZodType, call: string): Answer {
    try {
      return { value: shape.parse(JSON.parse(text)), next: nextQuery(headers), etag: headers.get("etag") ?? undefined };
    } catch {
      const { forge, address } = this.connection;
      throw new OffshootError({
        class: "invalid",
        code: "forge-answer",
        message: `${address} did not answer ${call} as ${forge} does.`,
        fix: "Check forge.type and forge.url, and that no sign-in page stands in front of the API.",
      });
    }
  }

  private down(reason: string): OffshootError {
    const { forge, address, clock } = this.connection;
    const error = new OffshootError({
      class: "unavailable",
      code: "forge-unreachable",
      message: `${forge} cannot be reached at ${address}: ${reason.replace(/\.$/, "")}.`,
      fix: "Offshoot keeps trying. If it stays so, check forge.url and the network.",
    });
    // Requests that were in flight together count as one failure.
    if (this.pause && clock.now() < this.pause.until) return error;
    this.pause = { until: clock.now() + Math.min(PAUSE_MS.first * 2 ** this.failures++, PAUSE_MS.longest), error };
    return error;
  }
}
