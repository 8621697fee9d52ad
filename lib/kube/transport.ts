import http, { IncomingMessage, type ClientRequest } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Channels } from "@/lib/model/channels";
import { isOffshootError, messageOf } from "@/lib/model/error";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { abandonable } from "@/lib/model/waiting";
import { agentFor } from "@/lib/network/agents";
import type { Dialer } from "@/lib/network/websocket";
import type { RequestCredentials, ClusterCredentials } from "./credentials";
import { isBusy, markQuotaRace, readStatus, refusal, statusOf, clusterUnreachable } from "./errors";
import { parseExact, stringifyExact, valuesIn } from "./json";

export interface KubeRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | number | boolean | readonly string[] | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** Receives each `Warning` header. */
  onWarning?: (warning: string) => void;
  /** Called before each try, and may abort the request's signal. */
  fence?: () => void;
}

const ATTEMPTS = 4;
/** For a server that says when to come back: it is busy, not broken. */
const INVITED_ATTEMPTS = 8;
const LONGEST_PAUSE_MS = 30_000;
const LARGE_ANSWER = 100_000;
/** An apply of this many values keeps one of the API server's cores busy for a tenth of a second or more. */
const HEAVY_VALUES = 20_000;
const CONNECT_MS = 10_000;
const ANSWER_MS = 45_000;

function isTransient(error: unknown): boolean {
  const status = statusOf(error);
  if (status) return isBusy(status);
  // A pooled connection that the server has closed. A refused or silent address is reported at once.
  if (!isOffshootError(error) || error.code !== "cluster-unreachable") return false;
  return /ECONNRESET|EPIPE|socket hang up|aborted/.test(messageOf(error.cause));
}

/** The header holds seconds or a date. */
function retryAfter({ headers: { "retry-after": header = "" } }: IncomingMessage): number | undefined {
  const milliseconds = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return milliseconds > 0 ? milliseconds : undefined;
}

function readWarnings(response: IncomingMessage): string[] {
  return (response.headersDistinct.warning ?? []).map((header) =>
    header.replace(/^\d+ \S+ "(.*)"$/s, "$1").replace(/\\(.)/g, "$1"),
  );
}

/** Raw JSON over pooled keep-alive connections. The client library would open a TLS connection for each request. */
export class Transport {
  readonly server: string;
  readonly fingerprint: string | undefined;
  private readonly agent: http.Agent;
  private readonly reads = new Set<ClientRequest>();
  /** Several heavy writes at once would leave a small API server no core for anybody else's requests. */
  private readonly heavyWrites = pLimit(1);

  constructor(
    private readonly credentials: Pick<ClusterCredentials, "server" | "proxy" | "cached" | "current" | "renewed"> & {
      fingerprint?: string;
    },
  ) {
    this.server = credentials.server;
    this.fingerprint = credentials.fingerprint;
    const pooling = { keepAlive: true, maxFreeSockets: 32, scheduling: "lifo" } as const;
    this.agent = agentFor(new URL(this.server), credentials.proxy, pooling);
  }

  /** Resolves once the credentials are at hand, which may take a person's sign-in. */
  async authenticate(): Promise<void> {
    await this.credentials.current();
  }

  /** Retries are safe: every write carries a precondition or is an apply. */
  async json<T>(request: KubeRequest, signal?: AbortSignal): Promise<T> {
    const send = (): Promise<IncomingMessage> => this.send(request, ANSWER_MS, signal);
    const isHeavy = valuesIn(request.body) > HEAVY_VALUES;
    let dropped: unknown;
    for (let attempt = 1; ; attempt++) {
      try {
        const response = await (isHeavy ? abandonable(this.heavyWrites(send), signal) : send());
        await this.check(request, response, signal);
        const body = await this.read(response, signal);
        for (const warning of readWarnings(response)) request.onWarning?.(warning);
        // Large answers often come in together.
        if (body.length > LARGE_ANSWER) await yieldIfBusy();
        return this.parse<T>(body);
      } catch (error) {
        const asked = statusOf(error)?.retryAfterMs;
        const pause = asked ?? 100 * 3 ** (attempt - 1);
        const isSpent = attempt >= (asked ? INVITED_ATTEMPTS : ATTEMPTS) || pause > LONGEST_PAUSE_MS;
        if (!isTransient(error)) throw error;
        // A lost connection and then a busy answer are an API server that is restarting.
        if (!statusOf(error)) dropped = error;
        if (isSpent) throw dropped ?? error;
        await sleep(pause, undefined, { signal });
      }
    }
  }

  /** An answer that stays open, such as a watch or a log. `idleMs` of silence end it; 0 means never. */
  async stream(request: KubeRequest, idleMs: number, signal?: AbortSignal): Promise<IncomingMessage> {
    const response = await this.send(request, idleMs, signal);
    await this.check(request, response, signal);
    return response.setEncoding("utf8");
  }

  /** A WebSocket or SPDY, on a connection of its own. It is not tried again, since its command may have started. */
  async upgrade(request: KubeRequest, dial: Dialer, signal?: AbortSignal): Promise<Channels> {
    const { proxy } = this.credentials;
    const url = this.urlOf(request);
    const answer = await this.authenticated(signal, (credentials) => {
      request.fence?.();
      const headers = { ...credentials.headers, "user-agent": "offshoot" };
      const options = { ...credentials, headers, agent: agentFor(url, proxy) };
      return dial(url, options, signal).catch((error: unknown) => {
        throw signal?.aborted ? signal.reason : clusterUnreachable(this.server, error, proxy);
      });
    });
    if (!(answer instanceof IncomingMessage)) return answer;
    await this.check(request, answer, signal);
    answer.destroy();
    throw clusterUnreachable(this.server, new Error("something on the way to it does not pass WebSockets on"));
  }

  /** After the network was away: ends idle connections and every read, which is tried again. Writes are left alone. */
  reconnect(): void {
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
    for (const read of this.reads) read.destroy();
  }

  close(): void {
    this.agent.destroy();
  }

  private protocol(): typeof http | typeof https {
    return this.server.startsWith("http:") ? http : https;
  }

  private parse<T>(body: string): T {
    try {
      return parseExact(body) as T;
    } catch {
      throw clusterUnreachable(this.server, new Error("what answers there is not a Kubernetes API server"));
    }
  }

  private async read(response: IncomingMessage, signal?: AbortSignal): Promise<string> {
    try {
      return await text(response);
    } catch (error) {
      signal?.throwIfAborted();
      throw clusterUnreachable(this.server, error);
    }
  }

  private async check({ path }: KubeRequest, response: IncomingMessage, signal?: AbortSignal): Promise<void> {
    const code = response.statusCode ?? 0;
    if (code < 300) return;
    const status = { ...readStatus(code, await this.read(response, signal)), retryAfterMs: retryAfter(response) };
    throw refusal(markQuotaRace(status, path));
  }

  private urlOf({ path, query = {} }: KubeRequest): URL {
    const url = new URL(this.server + path);
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
    }
    return url;
  }

  private send(request: KubeRequest, idleMs: number, signal?: AbortSignal): Promise<IncomingMessage> {
    return this.authenticated(signal, (credentials) => this.sendWith(credentials, request, idleMs, signal));
  }

  /** A request that was refused for its credentials has done nothing, so it is sent again if they have rotated. */
  private async authenticated<Answer>(
    signal: AbortSignal | undefined,
    send: (credentials: RequestCredentials) => Promise<Answer>,
  ): Promise<Answer> {
    const used = this.credentials.cached() ?? (await abandonable(this.credentials.current(), signal));
    const response = await send(used);
    if (!(response instanceof IncomingMessage) || response.statusCode !== 401) return response;
    const renewed = await abandonable(this.credentials.renewed(used), signal).catch((error: unknown) => {
      response.destroy();
      throw error;
    });
    if (!renewed) return response;
    response.destroy();
    return send(renewed);
  }

  private async sendWith(
    authentication: RequestCredentials,
    request: KubeRequest,
    idleMs: number,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const options = { ...authentication, agent: this.agent };
    request.fence?.();
    signal?.throwIfAborted();
    const url = this.urlOf(request);
    const body = request.body === undefined ? undefined : Buffer.from(stringifyExact(request.body));
    const headers = {
      ...options.headers,
      accept: request.accept ?? "application/json",
      "user-agent": "offshoot",
      ...(body && { "content-type": request.contentType ?? "application/json", "content-length": body.length }),
    };
    return new Promise((resolve, reject) => {
      const outgoing = this.protocol().request(url, { ...options, method: request.method, headers, signal }, resolve);
      const giveUp = (): void => void outgoing.destroy(new Error("it did not answer in time"));
      outgoing.setTimeout(idleMs, giveUp);
      if (outgoing.method === "GET") this.reads.add(outgoing.once("close", () => this.reads.delete(outgoing)));
      outgoing.once("socket", (socket) => {
        if (!socket.connecting) return;
        const timer = setTimeout(giveUp, CONNECT_MS);
        socket.once(url.protocol === "https:" ? "secureConnect" : "connect", () => clearTimeout(timer));
        outgoing.once("close", () => clearTimeout(timer));
      });
      outgoing.on("error", (error) =>
        reject(signal?.aborted ? signal.reason : clusterUnreachable(this.server, error, this.credentials.proxy)),
      );
      outgoing.end(body);
    });
  }
}
