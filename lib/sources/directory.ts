import { stat } from "node:fs/promises";
import { invalid } from "@/lib/model/error";
import type { Branch } from "@/lib/model/project";
import { isBranchName } from "./names";
import type { Checkout, RefNames, Source, Wanted } from "./source";

/** A folder has no branches, so any name launches it as it is now, and each name gets an environment of its own. */
export class DirectorySource implements Source {
  constructor(private readonly folder: string) {}

  async branches(search: string): Promise<Branch[]> {
    await this.refresh();
    const names = new Set([...("main".includes(search) ? ["main"] : []), ...(isBranchName(search) ? [search] : [])]);
    return [...names].map((name) => ({ name, commit: "", message: "The project's folder, as it is now" }));
  }

  defaultBranch(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async refNames(): Promise<RefNames> {
    return { branches: [], tags: [] };
  }

  latestCommit(): undefined {
    return undefined;
  }

  async lookUp(): Promise<undefined> {
    return undefined;
  }

  async parentsOf(): Promise<string[]> {
    return [];
  }

  async refresh(): Promise<void> {
    const found = await stat(this.folder).catch(() => undefined);
    if (found?.isDirectory()) return;
    throw invalid(
      "missing-directory",
      `The project's directory ${this.folder} ${found ? "is a file" : "does not exist or cannot be read"}.`,
      "Correct source.directory in offshoot.yaml. A relative path starts from that file's folder.",
    );
  }

  async checkout({ commit }: Wanted): Promise<Checkout> {
    await this.refresh();
    return { folder: this.folder, commit: commit || null, message: null };
  }
}
