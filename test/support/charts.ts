import { execFile } from "node:child_process";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { pack, type Headers } from "tar-stream";
import { onTestFinished } from "vitest";

export const chartText = (name: string, rest = "", version = "1.0.0") =>
  `apiVersion: v2\nname: ${name}\nversion: ${version}\n${rest}\n`;

export function under(folder: string, files: Record<string, string | Buffer>) {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

/** As `helm package` makes it, and with any other entries. */
export async function archiveOf(name: string, files: Record<string, string | Buffer>, ...others: Headers[]) {
  const archive = pack();
  for (const [path, content] of Object.entries(under(name, files))) archive.entry({ name: path }, content);
  for (const header of others) archive.entry(header, "");
  archive.finalize();
  return gzipSync(await buffer(archive));
}

/** A server on loopback that lasts for one test, and notes the paths that it is asked for. */
export async function serve(listener: RequestListener) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    listener(request, response);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, asked };
}

export async function commitAll(folder: string) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [
    ["init", "-q", "-b", "main"],
    ["add", "."],
    ["commit", "-qm", "Change"],
  ]) {
    await promisify(execFile)("git", [...identity, ...args], { cwd: folder });
  }
}
