import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { extname, join, sep } from "node:path";
import type { Handler } from "./listener";

const types: Partial<Record<string, string>> = { ".js": "text/javascript", ".css": "text/css" };

export function acceptsGzip({ headers }: IncomingMessage): boolean {
  return /\bgzip\s*(,|$)/.test(headers["accept-encoding"] ?? "");
}

/** Serves the built scripts and styles from memory, as the build compressed them. Next would compress each of them again for every request. */
export function withAssets(dashboard: string, next: Handler): Handler {
  const folder = join(dashboard, ".next", "static");
  const assets = new Map<string, { file: string; type: string; packed?: Buffer }>();
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const type = types[extname(file)];
    if (type) assets.set(`/_next/static/${file.replaceAll(sep, "/")}`, { file: join(folder, file), type });
  }
  return async (request, response) => {
    const asset = request.method === "GET" ? assets.get(request.url ?? "") : undefined;
    if (!asset || !acceptsGzip(request)) return next(request, response);
    asset.packed ??= await readFile(`${asset.file}.gz`);
    response.writeHead(200, {
      "content-type": `${asset.type}; charset=utf-8`,
      "content-encoding": "gzip",
      "content-length": asset.packed.length,
      // A file's name changes with its content.
      "cache-control": "public, max-age=31536000, immutable",
      vary: "accept-encoding",
    });
    response.end(asset.packed);
  };
}
