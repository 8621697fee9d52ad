import { constants, cp, mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { allowAddress, withGitSuffixIfNeeded, withoutCredentials } from "@/lib/manifests/addresses";
import { leaves } from "@/lib/manifests/boundary";
import { declaredAddress, resolveAddress } from "@/lib/manifests/submodules";
import { isOffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import type { Checkout } from "@/lib/sources/source";
import type { RemoteConfig } from "./remote";
import { GitSource } from "./source";
import { submoduleRemote } from "./submodule-address";

const MAX_SUBMODULES = 50;

function copy(from: string, to: string): Promise<void> {
  return cp(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
}

/** One deploy's view of a commit: the cache's checkout, or once a submodule is added, a copy of its own. */
export class WorkingTree {
  private copied: string | undefined;
  private readonly parts: Checkout[] = [];
  /** The address of the top and of each submodule that was added, by its path. The newest is last. */
  private readonly repositories: Map<string, string>;

  constructor(
    private readonly checkout: Checkout,
    private readonly source: RemoteConfig,
    private readonly allowed: readonly string[],
    private readonly signal: AbortSignal,
  ) {
    this.repositories = new Map([["", source.git]]);
  }

  get folder(): string {
    return this.copied ?? this.checkout.folder;
  }

  /** Fetches the submodule at this path from the top, at the commit that its repository records. Else says why not. */
  async addSubmodule(path: string): Promise<Problem | undefined> {
    const blocker = (code: string, why: string, fix: string, evidence?: string[]): Problem =>
      problem({ code, message: `The submodule ${path} ${why}`, fix, evidence, file: path });
    if (this.repositories.has(path))
      return blocker("submodule-failed", "has no files at its commit.", "Move it to another commit, or remove it.");
    if (this.repositories.size > MAX_SUBMODULES) {
      const fix = "Name only the folders that hold manifests in the project's `manifests`.";
      return blocker("too-many-files", `is past the limit of ${MAX_SUBMODULES} submodules for one deploy.`, fix);
    }
    const [owner = "", parent = ""] = [...this.repositories].findLast(([top]) => !leaves(top, path)) ?? [];
    const written = await declaredAddress(join(this.folder, owner), relative(owner, path));
    if (!written) {
      const fix = "Add it with `git submodule add`, or commit its files in its place.";
      return blocker("submodule-failed", "has no address in .gitmodules.", fix);
    }
    const remote = submoduleRemote(written, parent, this.source, this.allowed);
    if (!remote) {
      const address = withoutCredentials(resolveAddress(written, parent));
      const fix =
        "Add its address to the project's allow.addresses, or commit its files in its place. If it holds no manifests, leave it out of the project's `manifests`, or list it in a chart's .helmignore.";
      const why = `comes from ${address}, which is not on the source's host or among the addresses that may be fetched.`;
      return { ...blocker("address-not-allowed", why, fix), allow: allowAddress(address) };
    }
    try {
      await this.place(path, await this.fetch(remote, await readFile(join(this.folder, path, ".git"), "utf8")));
      this.repositories.set(path, remote.git);
      return undefined;
    } catch (error) {
      if (!isOffshootError(error) || this.signal.aborted) throw error;
      const fix =
        "Check its address in .gitmodules, that its commit was pushed, and that Offshoot may read it. The source's token goes only to the source's own host.";
      return blocker("submodule-failed", `could not be fetched: ${error.message}`, fix, error.problems[0]?.evidence);
    }
  }

  async remove(): Promise<void> {
    if (this.copied) await rm(this.copied, { recursive: true, force: true });
  }

  private fetch(remote: RemoteConfig, commit: string): Promise<Checkout> {
    return withGitSuffixIfNeeded(remote.git, (git) =>
      new GitSource({ ...remote, git, submoduleOf: this.source }).wholeCheckout(commit, this.signal),
    );
  }

  private async place(path: string, submodule: Checkout): Promise<void> {
    if (!this.copied) {
      this.copied = await realpath(await mkdtemp(join(tmpdir(), "offshoot-checkout-")));
      await copy(this.checkout.folder, this.copied);
    }
    await rm(join(this.copied, path, ".git"));
    await copy(submodule.folder, join(this.copied, path));
    this.parts.push(submodule);
  }

  /** Whether the cache has held all the files ever since they were handed out. */
  async isIntact(): Promise<boolean> {
    const answers = await Promise.all([this.checkout, ...this.parts].map((part) => part.isIntact?.() ?? true));
    return answers.every(Boolean);
  }
}
