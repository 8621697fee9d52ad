import { readFile } from "node:fs/promises";
import { repeat } from "@/lib/model/work-queue";
import type { Projects } from "./projects";

const EVERY_MS = 500;

/**
 * Reloads offshoot.yaml when it changes, until `signal` aborts. It compares contents, because a file system's
 * notifications miss an editor's rename, a mounted ConfigMap's swap of links, and all on a network share.
 */
export function reloadOnChange(projects: Projects, signal: AbortSignal, everyMs = EVERY_MS): void {
  // Undefined at first, so that an edit made while the server started is not missed.
  let seen: string | undefined;
  let taken: string | undefined;
  async function compare(): Promise<number> {
    const { file } = projects;
    const bytes = file === undefined ? undefined : await readFile(file).catch(() => undefined);
    const now = bytes?.toString("base64") ?? "no file";
    // Half of a file that is being written can be valid, so a change has to last for two reads.
    if (now === seen && now !== taken) {
      taken = now;
      await projects.reload(bytes);
    }
    seen = now;
    return everyMs;
  }
  repeat(compare, { signal });
}
