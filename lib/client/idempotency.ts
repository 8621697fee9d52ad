/** `randomUUID` is missing from a page that is served over plain HTTP. */
function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16)).join("-");
}

/** Gives each request its `Idempotency-Key`. The second click of a double click gets the key of the first. */
export class IdempotencyKeys {
  private last: { request: string; key: string; sentAt: number; answered: boolean } | undefined;

  /** Without `doubleClickMs` no two requests share a key. */
  constructor(private readonly doubleClickMs?: number) {}

  /** A request is also a repeat while the last one, its like, has had no answer: that may have been lost. */
  async send(request: string, send: (key: string) => Promise<Response>): Promise<Response> {
    if (this.doubleClickMs === undefined) return send(randomKey());
    const now = performance.now();
    const { last } = this;
    const isRepeat = last?.request === request && (!last.answered || now - last.sentAt < this.doubleClickMs);
    const sent = (this.last = isRepeat ? last : { request, key: randomKey(), sentAt: now, answered: false });
    const response = await send(sent.key);
    sent.answered = response.status < 500;
    return response;
  }
}
