import { join, relative } from "node:path";
import { repositoryOf, Unrenderable } from "@/lib/manifests/boundary";
import { declaredAddress, missingSubmodule, recordedCommit, resolveAddress } from "@/lib/manifests/submodules";
import { cloneBase, type Fetching, type RemoteBase } from "./remote";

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
