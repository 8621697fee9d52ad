import { mkdir } from "node:fs/promises";
import { devNull } from "node:os";
import { join, relative } from "node:path";
import { textAt } from "@/lib/kube/path";
import { allowAddress, isUnder, withGitSuffixIfNeeded, withoutCredentials } from "@/lib/manifests/addresses";
import { Unrenderable, type Budget, repositoryOf } from "@/lib/manifests/boundary";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import { fetchFailure } from "@/lib/model/error";
import { runProgram } from "@/lib/programs/run";
import { declaredAddress, missingSubmodule, recordedCommit, resolveAddress } from "@/lib/manifests/submodules";

export interface Fetching {
  allowed: readonly string[];
  signal: AbortSignal;
  /** Where the address is written. */
  file: string;
  line?: number;
}

export interface RemoteBase {
  repository: string;
  folder: string;
  ref: string;
}

export function isRemote(reference: string): boolean {
  return /^(git::|[a-z][a-z0-9+.-]*:\/\/|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i.test(reference);
}

/** Reads `REPOSITORY//FOLDER?ref=REF` and its older spellings. What ends like a file's name gives nothing. */
export function remoteBase(reference: string): RemoteBase | undefined {
  const [written = "", query] = reference.replace(/^git::/i, "").split("?");
  const address = written.replace(/^github\.com[:/]/i, "https://github.com/");
  if (/^https?:.*\.(ya?ml|json)$/i.test(address)) return undefined;
  const [, repository = address, folder = ""] =
    /^(.+?[^:/])\/\/(.*)$/.exec(address) ??
    /^(.+?\.git|.+?\/_git\/[^/]+)(?:\/(.*))?$/.exec(address) ??
    /^((?:\w+:\/\/[^/]+\/|[^/:]+:)[^/]+\/[^/]+)\/(.*)$/.exec(address) ??
    [];
  const parameters = new URLSearchParams(query);
  return { repository, folder: folder || ".", ref: parameters.get("ref") || parameters.get("version") || "HEAD" };
}

function requireAllowed(address: string, { allowed, file, line }: Fetching): void {
  if (allowed.some((base) => isUnder(address, base))) return;
  const message = `${withoutCredentials(address)} is not among the addresses that may be fetched.`;
  const fix =
    "Copy its files into the repository, or add it to the project's allow.addresses, or pass --allow-address.";
  throw new Unrenderable({ code: "address-not-allowed", message, fix, allow: allowAddress(address) }, file, line);
}

function unfetched(address: string, why: string, { file, line }: Fetching): Unrenderable {
  const message = `${address} could not be fetched: ${why}`;
  return new Unrenderable({ code: "fetch-failed", message, fix: "Check the address, and try again." }, file, line);
}

const MAX_REDIRECTS = 5;

/** Downloads a file. The address of each redirect must be allowed too. */
export async function fetchFile(first: string, budget: Budget, fetching: Fetching): Promise<Buffer> {
  let address = first;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    requireAllowed(address, fetching);
    const response = await fetch(address, { redirect: "manual", signal: fetching.signal }).catch((error: Error) => {
      fetching.signal.throwIfAborted();
      throw unfetched(first, `${fetchFailure(error)}.`, fetching);
    });
    if (response.ok) return response.body ? budget.collect(response.body, fetching.file) : Buffer.alloc(0);
    await response.body?.cancel();
    const next = response.headers.get("location");
    if (!next || !URL.canParse(next, address)) throw unfetched(first, `it answered ${response.status}.`, fetching);
    address = new URL(next, address).href;
  }
  throw unfetched(first, "it redirects too often.", fetching);
}

/** Whether a reference that `remoteBase` reads may as well be a file, such as `https://example.com/install/latest`. */
export function mayBeFile(reference: string): boolean {
  const path = /^https?:\/\/([^?]*)/i.exec(reference)?.[1];
  return path !== undefined && !/\/\/|\.git\/?$/.test(path);
}

/** The manifests at such an address, or else why it has none. Kustomize too tries a file first, and then a repository. */
export async function fetchManifests(address: string, budget: Budget, fetching: Fetching): Promise<Buffer | string> {
  try {
    const bytes = await fetchFile(address, budget, fetching);
    const hasObjects = (await readData(decodeText(bytes), address, { signal: fetching.signal })).some(({ value }) =>
      textAt(value, ["kind"]),
    );
    return hasObjects ? bytes : "It holds no manifests.";
  } catch (error) {
    if (error instanceof Unrenderable) return error.message;
    throw error;
  }
}

/** Checks one commit out into `folder`, without its submodules. Git signs in as it does for the user. */
async function cloneBase({ repository, ref }: RemoteBase, folder: string, fetching: Fetching): Promise<void> {
  requireAllowed(repository, fetching);
  if (!/^\w[\w./@+-]*$/.test(ref)) throw unfetched(repository, `${JSON.stringify(ref)} is not a ref.`, fetching);
  await mkdir(folder, { recursive: true });
  const settings = [`core.hooksPath=${devNull}`, "http.followRedirects=false"].flatMap((setting) => ["-c", setting]);
  const env = {
    GIT_DIR: undefined,
    GIT_WORK_TREE: undefined,
    GIT_INDEX_FILE: undefined,
    GIT_OBJECT_DIRECTORY: undefined,
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "http:https:ssh",
    GIT_LFS_SKIP_SMUDGE: "1",
    LC_ALL: "C",
  };
  const git = async (...args: string[]): Promise<void> => {
    const { code, stderr } = await runProgram("git", [...settings, ...args], {
      cwd: folder,
      env,
      signal: fetching.signal,
    });
    if (code !== 0) throw unfetched(repository, stderr.trim().split("\n")[0] ?? "", fetching);
  };
  await git("init", "--quiet");
  await withGitSuffixIfNeeded(repository, (address) =>
    git("fetch", "--quiet", "--depth=1", "--no-recurse-submodules", "--", address, ref),
  );
  await git("checkout", "--quiet", "FETCH_HEAD");
}

/** The clones of a Kustomization's remote bases. Their submodules are fetched when a path leads into one. */
export class Clones {
  /** The address of each clone, by its folder. */
  private readonly addresses = new Map<string, string>();

  async add(remote: RemoteBase, folder: string, fetching: Fetching): Promise<void> {
    await cloneBase(remote, folder, fetching);
    this.addresses.set(folder, remote.repository);
  }

  /** Fetches the submodule that `error` found missing in the clone at `top`. Throws any other error on. */
  async addSubmodule(error: unknown, top: string | undefined, fetching: Fetching): Promise<void> {
    const isMissing = error instanceof Unrenderable && error.problem.code === missingSubmodule.code;
    if (!isMissing || !top || !this.addresses.has(top)) throw error;
    const path = error.problem.file ?? "";
    const folder = join(top, path);
    const owner = repositoryOf(folder) ?? top;
    const [written, ref] = await Promise.all([declaredAddress(owner, relative(owner, folder)), recordedCommit(folder)]);
    const parent = this.addresses.get(owner) ?? "";
    if (!written || !ref) {
      const message = `The submodule ${path} of ${parent} has no address in .gitmodules.`;
      const complaint = { code: "submodule-failed", message, fix: "Correct that repository, or name another ref." };
      throw new Unrenderable(complaint, fetching.file, fetching.line);
    }
    await this.add({ repository: resolveAddress(written, parent), ref, folder: "." }, folder, fetching).catch(
      (cause: unknown) => {
        if (cause instanceof Unrenderable) cause.problem.evidence.push(`It is the submodule ${path} of ${parent}.`);
        throw cause;
      },
    );
  }
}
