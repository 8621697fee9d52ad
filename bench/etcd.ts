import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import type { KeyPair } from "@/lib/sandbox/credentials";

/** A key and its value, with one character for each byte. */
export type Entry = [key: string, value: string];

/** The most operations that etcd takes in one transaction. */
const BATCH = 128;

const encode = (bytes: string): string => Buffer.from(bytes, "latin1").toString("base64");
const decode = (base64: string): string => Buffer.from(base64, "base64").toString("latin1");

/** The etcd of the benchmark's own sandbox, through its JSON gateway. */
export class Etcd {
  constructor(
    private readonly url: string,
    private readonly files: KeyPair,
  ) {}

  /** All that the API server has stored. */
  async entries(): Promise<Entry[]> {
    const answer = await this.post("range", { key: encode("/registry/"), range_end: encode("/registry0") });
    const { kvs } = JSON.parse(answer) as { kvs: Record<"key" | "value", string>[] };
    return kvs.map(({ key, value }) => [decode(key), decode(value)]);
  }

  async put(entries: Entry[]): Promise<void> {
    const puts = entries.map(([key, value]) => ({ request_put: { key: encode(key), value: encode(value) } }));
    while (puts.length > 0) await this.post("txn", { success: puts.splice(0, BATCH) });
  }

  private async post(method: string, body: object): Promise<string> {
    const [cert, key] = [readFileSync(this.files.cert), readFileSync(this.files.key)];
    const sent = request(`${this.url}/v3/kv/${method}`, { method: "POST", ca: cert, cert, key });
    const [response] = (await once(sent.end(JSON.stringify(body)), "response")) as [IncomingMessage];
    const answer = await text(response);
    if (response.statusCode !== 200) throw new Error(`etcd refused a ${method}: ${answer}`);
    return answer;
  }
}
