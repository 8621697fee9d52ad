import { hash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Cache } from "./cache";
import { normalPaths } from "./selection";

/** Submodules are looked up in it, by no path of a manifest. */
const GITMODULES = ".gitmodules";

const Hints = z.array(z.string());

/**
 * What the last render of some manifests read. The next checkout starts with that, so it seldom has to widen. A wrong
 * hint costs only time.
 */
export class PathHints {
  private readonly file: string;
  private known: string | undefined;

  constructor(
    private readonly cache: Cache,
    private readonly manifests: string[],
  ) {
    this.file = join(cache.root, "hints", hash("sha256", JSON.stringify(manifests)).slice(0, 24));
  }

  /** On this thread, since the fetch waits for it. */
  read(): string[] {
    let hinted: string[];
    try {
      hinted = Hints.parse(JSON.parse(readFileSync(this.file, "utf8")));
    } catch {
      hinted = this.manifests.map((path) => path.replace(/(?<=.)\/+$/, ""));
    }
    const paths = normalPaths([...hinted, GITMODULES]);
    this.known = JSON.stringify(paths);
    return paths;
  }

  async write(used: string[]): Promise<void> {
    if (used.length === 0) used = this.manifests;
    const text = JSON.stringify(normalPaths([...used, GITMODULES]));
    if (text === this.known) return;
    const draft = join(this.cache.root, "scratch", randomUUID());
    await mkdir(join(this.cache.root, "hints"), { recursive: true, mode: 0o700 })
      .then(() => writeFile(draft, text))
      .then(() => rename(draft, this.file))
      .catch(() => undefined);
  }
}
