import { randomUUID } from "node:crypto";
import { lstat, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { parseQuantity } from "@/lib/kube/requests";
import { invalid } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { within } from "@/lib/model/waiting";

const DEFAULT_SIZE = "4Gi";
const TRIM_EVERY_MS = 20_000;
/** A caller waits this long for a trim, which then goes on beside its work. */
const TRIM_WAIT_MS = 50;
/** A remote that was not used for this long goes whatever the limit. */
const FORGOTTEN_MS = 30 * 24 * 3600_000;
/** Somebody may be rendering a checkout that was handed out more recently than this. */
export const IN_USE_MS = 2 * limits.renderMilliseconds;
/** A scratch folder of this age was left by a process that was killed. */
const ABANDONED_MS = 60 * 60_000;
/** A repository in use is kept this long after its first fetch, or one past the limit would be fetched without end. */
const FRESH_MS = 60 * 60_000;

interface Item {
  /** The remote's place in the cache. */
  root: string;
  folder: string;
  bytes: number;
  /** Milliseconds since it was last used. */
  idle: number;
  isNeeded: boolean;
}

function sizeLimit(): number {
  const written = process.env.OFFSHOOT_CACHE_SIZE?.trim() || DEFAULT_SIZE;
  const bytes = parseQuantity(written);
  if (bytes >= 1) return bytes;
  const message = `OFFSHOOT_CACHE_SIZE is ${JSON.stringify(written)}, which is not a size.`;
  throw invalid("bad-cache-size", message, "Write it as Kubernetes does, such as 500Mi or 10Gi.");
}

const inside = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(() => [])).map((name) => join(folder, name));

const ageOf = async (path: string): Promise<number> =>
  Date.now() - ((await lstat(path).catch(() => undefined))?.mtimeMs ?? 0);

/** The space that a file or folder takes on the disk. */
export async function diskUsage(path: string): Promise<number> {
  const found = await lstat(path).catch(() => undefined);
  const below = found?.isDirectory() ? await Promise.all((await inside(path)).map(diskUsage)) : [];
  return below.reduce((sum, bytes) => sum + bytes, Math.max((found?.blocks ?? 0) * 512, found?.size ?? 0));
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true }).catch(() => undefined);
}

/** Renames first, so that nobody finds it half gone. */
export async function discardFolder(root: string, folder: string): Promise<void> {
  const trash = join(root, "scratch", randomUUID());
  await mkdir(join(root, "scratch"), { recursive: true, mode: 0o700 })
    .then(() => rename(folder, trash))
    .catch(() => undefined);
  await removeFolder(trash);
}

async function checkoutItem(root: string, folder: string): Promise<Item> {
  const receipt = await readFile(join(folder, "receipt.json"), "utf8").catch(() => "");
  const bytes = Number(/"bytes":(\d+)/.exec(receipt)?.[1] ?? 0);
  const idle = await ageOf(folder);
  // One that does not state its size may be a whole tree, which is too slow to measure at each trim.
  if (bytes === 0 && idle >= IN_USE_MS) await discardFolder(root, folder);
  return { root, folder, bytes, idle, isNeeded: idle < IN_USE_MS };
}

async function repositoryItem(root: string): Promise<Item> {
  const folder = join(root, "repository");
  // Each use makes a folder in there.
  const idle = await ageOf(join(root, "scratch"));
  let isBusy = false;
  for (const scratch of await inside(join(root, "scratch"))) {
    if ((await ageOf(scratch)) > ABANDONED_MS) await removeFolder(scratch);
    else isBusy = true;
  }
  // Whoever is at work in an older one starts again. A server would else never be found idle.
  const isNeeded = (isBusy || idle < IN_USE_MS) && (await ageOf(join(folder, "config"))) < FRESH_MS;
  return { root, folder, bytes: await diskUsage(folder), idle, isNeeded };
}

async function itemsOf(root: string): Promise<{ checkouts: Item[]; repositories: Item[] }> {
  const repository = await repositoryItem(root);
  const checkouts = await Promise.all((await inside(join(root, "checkouts"))).map((each) => checkoutItem(root, each)));
  const ages = [await ageOf(root), ...[repository, ...checkouts].map(({ idle }) => idle)];
  if (ages.some((age) => age < FORGOTTEN_MS)) return { checkouts, repositories: [repository] };
  await removeFolder(root);
  return { checkouts: [], repositories: [] };
}

/** Checkouts go first, then repositories, the longest unused first. */
async function trim(cache: string, limit: number): Promise<void> {
  const places = await pLimit(8).map(await inside(cache), itemsOf);
  const items = (["checkouts", "repositories"] as const).flatMap((kind) =>
    places.flatMap((place) => place[kind]).sort((a, b) => b.idle - a.idle),
  );
  let total = items.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { root, folder, bytes, isNeeded } of items) {
    if (total <= limit) return;
    if (isNeeded || bytes === 0) continue;
    await discardFolder(root, folder);
    total -= bytes;
  }
}

/** Holds all remotes' places in `cache` to the limit. The processes that share it do so at most every 20 s between them. */
export async function trimCache(cache: string): Promise<void> {
  const limit = sizeLimit();
  const stamp = `${cache}-trimmed`;
  if (Math.abs(await ageOf(stamp)) < TRIM_EVERY_MS) return;
  await writeFile(stamp, "").catch(() => undefined);
  await within(TRIM_WAIT_MS, trim(cache, limit));
}
