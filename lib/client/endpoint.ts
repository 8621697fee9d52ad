import { createParser } from "eventsource-parser";
import { CHANNEL, jsonOf, type Channels, type Frame } from "@/lib/model/channels";
import { invalid, refuse } from "@/lib/model/error";
import type { ErrorDocument } from "@/lib/model/error-document";
import { HEARTBEAT_MILLISECONDS } from "@/lib/model/limits";
import { readServerAddress } from "./address";
import { fromDocument, fromResponse, notOffshoot, unreachable } from "./errors";
import { IdempotencyKeys } from "./idempotency";

export interface ServerChoice {
  /** Empty in a browser, for the page's own server. */
  baseUrl: string;
  token?: string;
  /** Ends each call that has no signal of its own. */
  signal?: AbortSignal;
  /** A stream that carries nothing for this long, not even a heartbeat, counts as lost. */
  silenceMilliseconds?: number;
  /** For a page: the same request within this time is carried out once. */
  doubleClickMilliseconds?: number;
  /** Opens a WebSocket, which Node and browsers do differently. A `Response` is a refusal. */
  dial?: (url: URL, headers: Record<string, string>, signal?: AbortSignal) => Promise<Channels | Response>;
}

export interface Call {
  method: "GET" | "POST" | "DELETE";
  path: string;
  /** An object is sent as JSON. */
  query?: Record<string, string | number | boolean | object | undefined>;
  body?: unknown;
  signal?: AbortSignal;
}

function readAddress(baseUrl: string): string {
  const address = baseUrl && readServerAddress(baseUrl);
  if (address !== undefined) return address;
  throw invalid(
    "bad-server",
    `${JSON.stringify(baseUrl.split("?")[0])} is not a server's address.`,
    "Set OFFSHOOT_SERVER to an address such as https://offshoot.example.com.",
  );
}

function readToken(token: string = ""): string {
  if (/^[ -~]*$/.test(token.trim())) return token.trim();
  throw invalid("bad-token", "The token holds a character that no token has.", "Copy it into OFFSHOOT_TOKEN again.");
}

/** Once a stream has begun, an error can only come as its last event. */
function readEvent<T>(data: string): T {
  const event = JSON.parse(data) as T & { error?: ErrorDocument };
  if (event.error) throw fromDocument(event.error);
  return event;
}

/** Once a WebSocket is open, an error comes as its last frame. */
async function* readFrames(frames: AsyncIterable<Frame>): AsyncGenerator<Frame> {
  for await (const frame of frames) {
    const error = frame.channel === CHANNEL.status && jsonOf<{ error?: ErrorDocument }>(frame).error;
    if (error) throw fromDocument(error);
    yield frame;
  }
}

/** Proxies commonly take no longer request line. */
const LONGEST_ADDRESS = 8000;

/** One server's API: JSON answers, server-sent events and WebSockets. Every failure is an `OffshootError` or the abort's reason. */
export class Endpoint {
  private readonly address: string;
  private readonly token: string;
  private readonly signal: AbortSignal | undefined;
  private readonly silenceMilliseconds: number;
  private readonly keys: IdempotencyKeys;
  private readonly dial: ServerChoice["dial"];

  constructor(choice: ServerChoice) {
    const { baseUrl, token, signal, silenceMilliseconds = 3 * HEARTBEAT_MILLISECONDS } = choice;
    this.keys = new IdempotencyKeys(choice.doubleClickMilliseconds);
    this.address = readAddress(baseUrl);
    this.token = readToken(token);
    this.signal = signal;
    this.dial = choice.dial;
    this.silenceMilliseconds = silenceMilliseconds;
  }

  get server(): string {
    return this.address || globalThis.location.origin;
  }

  async json<T>(call: Call): Promise<T> {
    const response = await this.send(call, "application/json", call.signal ?? this.signal);
    return response.json().catch((error: unknown) => this.fail(call, error)) as Promise<T>;
  }

  async done(call: Call): Promise<void> {
    await this.send(call, "application/json", call.signal ?? this.signal);
  }

  /** Ends when the server ends the stream, and throws when it breaks or falls silent. */
  async *events<T>(call: Call): AsyncGenerator<T> {
    const connection = new AbortController();
    const leave = (): void => connection.abort();
    const heard = async <R>(waiting: Promise<R>): Promise<R> => {
      const timer = setTimeout(() => connection.abort(new Error("it fell silent")), this.silenceMilliseconds);
      return waiting.finally(() => clearTimeout(timer));
    };
    call.signal?.throwIfAborted();
    call.signal?.addEventListener("abort", leave);
    try {
      const sending = this.send(call, "text/event-stream", connection.signal);
      // A large upload may take longer than any heartbeat.
      const response = await (call.body === undefined ? heard(sending) : sending);
      if (!response.body) return;
      const arrived: string[] = [];
      const parser = createParser({ onEvent: ({ data }) => arrived.push(data) });
      const reader = response.body.getReader();
      const decoder = new TextDecoder();
      for (;;) {
        const { done, value } = await heard(reader.read()).catch((error: unknown) => this.fail(call, error));
        if (done) return;
        parser.feed(decoder.decode(value, { stream: true }));
        for (const data of arrived.splice(0)) yield readEvent<T>(data);
      }
    } finally {
      call.signal?.removeEventListener("abort", leave);
      leave();
    }
  }

  async socket(call: Call): Promise<Channels> {
    if (!this.dial) throw new Error("This client was made without `dial`.");
    const url = new URL(this.urlOf(call), this.server);
    if (url.href.length > LONGEST_ADDRESS) {
      const message = `The request is longer than the limit of ${LONGEST_ADDRESS} characters.`;
      refuse("too-large", "request-too-large", message, "Send a long script on standard input.");
    }
    const headers: Record<string, string> = this.token ? { authorization: `Bearer ${this.token}` } : {};
    const answer = await this.dial(url, headers, call.signal ?? this.signal).catch((error: unknown) =>
      this.fail(call, error),
    );
    if (answer instanceof Response) throw await fromResponse(this.server, answer);
    return { ...answer, frames: readFrames(answer.frames) };
  }

  private fail(call: Call, error: unknown): never {
    (call.signal ?? this.signal)?.throwIfAborted();
    throw unreachable(this.server, error);
  }

  private urlOf(call: Call): string {
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) query.set(name, typeof value === "object" ? JSON.stringify(value) : String(value));
    }
    return `${this.address}/api/v1${call.path}${query.size > 0 ? `?${query}` : ""}`;
  }

  private async send(call: Call, accept: string, signal?: AbortSignal): Promise<Response> {
    const headers = new Headers({ accept });
    if (this.token) headers.set("authorization", `Bearer ${this.token}`);
    if (call.body !== undefined) headers.set("content-type", "application/json");
    const { method } = call;
    const url = this.urlOf(call);
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const request = (key?: string): Promise<Response> => {
      if (key) headers.set("idempotency-key", key);
      return fetch(url, {
        method,
        headers,
        body,
        // A redirect would turn a POST into a GET.
        redirect: "manual",
        // Chromium holds a request back while another tab's request for the same cacheable address is open.
        cache: "no-store",
        signal,
      });
    };
    const sending = method === "GET" ? request() : this.keys.send(`${method} ${url} ${body}`, request);
    const response = await sending.catch((error: unknown) => this.fail(call, error));
    if (!response.ok) throw await fromResponse(this.server, response);
    if (response.status === 204 || response.headers.get("content-type")?.startsWith(accept)) return response;
    await response.body?.cancel();
    throw notOffshoot(this.server, response);
  }
}
