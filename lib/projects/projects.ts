import { existsSync } from "node:fs";
import { OffshootError } from "@/lib/model/error";
import type { Branch } from "@/lib/model/project";
import { enumerate } from "@/lib/model/text";
import { readConfig, type Settings } from "./config";
import { DirectorySource } from "./directory-source";
import type { DiscoverRule, StaleConfig } from "./discover";
import type { ExpiryConfig } from "./expiry-config";
import { GitSource } from "./git/source";
import { Config, type Project } from "./project";
import type { Checkout, RefNames, Source, Wanted } from "./source";
import { didYouMean } from "./suggestion";

/** The projects of one offshoot.yaml, and their sources. */
export class Projects {
  private readonly sources = new Map<string, Source>();
  private readonly projects: Project[];
  readonly expiry: ExpiryConfig;
  readonly discover: DiscoverRule[];
  readonly stale: StaleConfig;

  private constructor(readonly settings: Settings) {
    this.projects = settings.projects;
    this.expiry = settings.expiry;
    this.discover = settings.discover;
    this.stale = settings.stale;
  }

  /** With no file, takes ./offshoot.yaml if it is there, and else has no projects. */
  static async load(file?: string): Promise<Projects> {
    const found = file ?? ["offshoot.yaml", "offshoot.yml"].find((name) => existsSync(name));
    return new Projects(found === undefined ? { ...Config.parse({}), projects: [] } : await readConfig(found));
  }

  all(): Project[] {
    return this.projects;
  }

  find(name: string): Project | undefined {
    return this.projects.find((project) => project.name === name);
  }

  require(name: string): Project {
    const project = this.find(name);
    if (project) return project;
    const names = this.projects.map((other) => other.name);
    throw new OffshootError({
      class: "not-found",
      code: "unknown-project",
      message: `There is no project named ${JSON.stringify(name)}.`,
      fix:
        names.length > 0
          ? `${didYouMean(name, names)}The configuration has ${enumerate(names, 12)}.`
          : "No project is configured. Add it to offshoot.yaml, and name that file with --config if it is in another folder.",
    });
  }

  /** Up to 100 matches: an exact one, then the newest first. */
  branches(project: Project, search: string = ""): Promise<Branch[]> {
    return this.source(project).branches(search.trim());
  }

  /** From memory: what the last refresh or checkout saw. */
  latestCommit(project: Project, branch: string): string | undefined {
    return this.source(project).latestCommit(branch);
  }

  /** Afterwards, memory holds every push that came before the call. */
  refresh(project: Project): Promise<void> {
    return this.source(project).refresh();
  }

  /** What the remote has now under the first of these full ref names that it knows. */
  lookUp(project: Project, refs: string[]): Promise<string | undefined> {
    return this.source(project).lookUp(refs);
  }

  /** The names of all branches and tags that the remote has now. */
  refNames(project: Project): Promise<RefNames> {
    return this.source(project).refNames();
  }

  /** A branch is always looked up on the remote, so a commit that was just pushed is seen. */
  checkout(project: Project, wanted: Wanted, signal?: AbortSignal): Promise<Checkout> {
    return this.source(project).checkout(wanted, signal);
  }

  private source({ source }: Project): Source {
    const key = JSON.stringify(source);
    const found =
      this.sources.get(key) ?? ("git" in source ? new GitSource(source) : new DirectorySource(source.directory));
    this.sources.set(key, found);
    return found;
  }
}
