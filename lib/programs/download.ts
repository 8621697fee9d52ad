import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fetchFailure } from "@/lib/model/error";
import { withTimeout } from "@/lib/model/waiting";
import type { Download } from "./catalog";
import { outputOf } from "./run";

export interface DownloadOptions {
  /** Serves `https://HOST/PATH` as `MIRROR/HOST/PATH`. */
  mirror?: string;
  signal?: AbortSignal;
  /** Called at each further quarter. */
  onProgress(percent: number): void;
}

const TIMEOUT_MS = 20 * 60_000;

async function get(original: string, { mirror, signal }: DownloadOptions): Promise<Response> {
  const url = mirror ? original.replace("https://", () => `${mirror.replace(/\/+$/, "")}/`) : original;
  const response = await fetch(url, { signal: withTimeout(TIMEOUT_MS, signal) }).catch((error: Error) => {
    throw new Error(`${url} cannot be reached (${fetchFailure(error)})`);
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw new Error(`${url} answered ${response.status}`);
}

function checksumOf(file: string, list: string): string | undefined {
  const lines = [...list.matchAll(/^([0-9a-f]{64})(?:[ \t]+\*?(\S+))?\s*$/gim)];
  return lines.find(([, , name]) => name === undefined || name === file)?.[1]?.toLowerCase();
}

/** Downloads into `scratch`, and gives the program's path there. Nothing is unpacked or run before it is verified. */
export async function download(from: Download, scratch: string, options: DownloadOptions): Promise<string> {
  const name = from.url.slice(from.url.lastIndexOf("/") + 1);
  const expected = checksumOf(name, await (await get(from.checksums, options)).text());
  if (!expected) throw new Error(`${from.checksums} has no checksum for ${name}`);

  const response = await get(from.url, options);
  const total = Number(response.headers.get("content-length")) || Infinity;
  const hash = createHash("sha256");
  async function* measured(): AsyncGenerator<Uint8Array> {
    let received = 0;
    let shown = 0;
    for await (const chunk of response.body ?? []) {
      hash.update(chunk);
      received += chunk.length;
      const percent = Math.floor((4 * received) / total) * 25;
      if (percent > shown && percent < 100) options.onProgress((shown = percent));
      yield chunk;
    }
  }
  const file = join(scratch, name);
  await pipeline(measured, createWriteStream(file)).catch((error: Error) => {
    throw new Error(`the download of ${name} broke off (${error.message})`);
  });
  const actual = hash.digest("hex");
  if (actual !== expected) throw new Error(`the checksum of ${name} is ${actual}, but ${expected} is published`);

  if (from.member) await outputOf("tar", ["-xzf", file, "-C", scratch, from.member], { signal: options.signal });
  const program = from.member ? join(scratch, from.member) : file;
  await chmod(program, 0o755);
  return program;
}
