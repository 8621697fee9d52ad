import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { git, withoutUserConfig } from "./command";

const MOST_FILES = 500;

interface PartialCheckout {
  commit: string;
  paths: string[];
  scratch: string;
  fetchBlobs(ids: string[]): Promise<unknown>;
}

/** Writes a commit's regular files under `paths` out of a blobless repository, and gives their folder in `scratch`. */
export async function checkOutPaths(
  repository: string,
  { commit, paths, scratch, fetchBlobs }: PartialCheckout,
): Promise<string> {
  const folder = join(scratch, "files");
  await mkdir(folder);
  const env = { ...withoutUserConfig, GIT_INDEX_FILE: join(scratch, "index") };
  const { stdout } = await git(repository, ["ls-tree", "-r", commit, "--", ...paths], { env });
  const files = [...stdout.matchAll(/^100\d{3} blob ([0-9a-f]{40})\t.*\n/gm)].slice(0, MOST_FILES);
  if (files.length === 0) return folder;
  await fetchBlobs([...new Set(files.map(([, id = ""]) => id))]);
  const input = files.map(([line]) => line).join("");
  await git(repository, [`--work-tree=${folder}`, "update-index", "--index-info"], { env, input });
  await git(repository, [`--work-tree=${folder}`, "checkout-index", "--all"], { env });
  return folder;
}
