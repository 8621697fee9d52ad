import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { root } from "./build-stamps.js";
import { fetchFromConda, load } from "./test-programs.js";

const VERSION = "v24.11.0";
const prefix = join(root, "node_modules", ".cache", "offshoot", "node-24");
const fetched = join(prefix, "bin", "node");

/** @param {string | undefined} file */
function isNode24(file) {
  try {
    return file !== undefined && execFileSync(file, ["--version"], { encoding: "utf8" }).startsWith("v24.");
  } catch {
    return false;
  }
}

async function fetchNode24() {
  rmSync(prefix, { recursive: true, force: true });
  if (await fetchFromConda(["nodejs=24"], prefix)) return;
  /** @type {typeof import("@/lib/programs/download")} */
  const { download } = await load("lib/programs/download.ts");
  const [release, name] = [`https://nodejs.org/dist/${VERSION}`, `node-${VERSION}-${process.platform}-${process.arch}`];
  const build = {
    url: `${release}/${name}.tar.gz`,
    checksums: `${release}/SHASUMS256.txt`,
    member: `${name}/bin/node`,
  };
  mkdirSync(join(prefix, "bin"), { recursive: true });
  renameSync(await download(build, prefix, { onProgress: () => undefined }), fetched);
}

/** Names a Node 24 in OFFSHOOT_TEST_NODE_24, or gives the reason why there is none. */
export async function findNode24() {
  const found = [process.env.OFFSHOOT_TEST_NODE_24, process.execPath, fetched].find(isNode24);
  process.env.OFFSHOOT_TEST_NODE_24 = found ?? fetched;
  if (found) return undefined;
  console.error("Fetching Node 24 (only once)");
  return fetchNode24().then(
    () => undefined,
    (error) => `Node 24 could not be fetched. Name one in OFFSHOOT_TEST_NODE_24. ${error.message}`,
  );
}
