import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { didYouMean } from "@/lib/manifests/suggest";
import { invalid, OffshootError, toOffshootError } from "@/lib/model/error";
import type { Branch } from "@/lib/model/project";
import { enumerate } from "@/lib/model/text";
import { readConfig, type Settings } from "./config";
import { DirectorySource } from "@/lib/sources/directory";
import { GitSource } from "@/lib/sources/git/source";
import { sourceAppOf } from "./forge";
import { Config, type Project } from "./project";
import type { Checkout, RefNames, SearchOptions, Source, Wanted } from "@/lib/sources/source";
import type { Repository } from "./components";

/** A project, which stands for its `source`, or one of its repositories. */
export type Sourced = Pick<Project, "source" | "forge">;

function usualFile(): string | undefined {
  return ["offshoot.yaml", "offshoot.yml"].find((name) => existsSync(name));
}

/** Refuses a reloaded configuration that a running server cannot take on. */
function checkEdit(now: Settings, next: Settings, file: string): void {
  if (isDeepStrictEqual(now.signIn, next.signIn)) return;
  const message = `signIn has changed in ${file}, and a server reads it only when it starts.`;
  throw invalid("needs-restart", message, "Start the server again, or put signIn back as it was.");
}

/** The projects of one offshoot.yaml, and their sources. Read it at the time of use, since a server reloads it. */
export class Projects {
  /** Why the file as it is now is not in use. */
  error: OffshootError | undefined;
  /** When the settings in use were read. */
  loadedAt = Date.now();
  /** Throws for an edit that the server cannot take on. */
  vetEdit: ((next: Settings) => void) | undefined;
  private readonly sources = new Map<string, GitSource>();
  /** Spares the list a key for each of its rows. */
  private readonly byConfig = new WeakMap<object, GitSource>();
  private readonly listeners = new Set<() => void>();

  private constructor(
    private named: string | undefined,
    private current: Settings,
  ) {}

  /** With no file, takes ./offshoot.yaml if it is there, and else has no projects. */
  static async load(file: string | undefined = usualFile()): Promise<Projects> {
    return file === undefined ? Projects.none() : new Projects(file, await readConfig(file));
  }

  static none(): Projects {
    return new Projects(undefined, { ...Config.parse({}), projects: [] });
  }

  /** A server that started without one takes up a file that is written later. */
  get file(): string | undefined {
    return (this.named ??= usualFile());
  }

  get settings(): Settings {
    return this.current;
  }

  get expiry(): Settings["expiry"] {
    return this.current.expiry;
  }

  get discover(): Settings["discover"] {
    return this.current.discover;
  }

  get stale(): Settings["stale"] {
    return this.current.stale;
  }

  /** Takes the file's new contents, or keeps the last good ones and sets `error`. It never rejects. */
  async reload(bytes?: Buffer): Promise<void> {
    const { file, current, error } = this;
    if (file === undefined) return;
    try {
      const next = await readConfig(file, bytes);
      checkEdit(current, next, file);
      this.vetEdit?.(next);
      this.error = undefined;
      if (!error && isDeepStrictEqual(current, next)) return;
      // What is remembered about a project, such as its forge's requests, hangs on the object.
      const projects = next.projects.map(
        (each) => current.projects.find((old) => isDeepStrictEqual(old, each)) ?? each,
      );
      this.current = { ...next, projects };
      this.loadedAt = Date.now();
    } catch (cause) {
      this.error = toOffshootError(cause);
    }
    for (const listener of this.listeners) listener();
  }

  /** Calls back after each edit, good or bad, until the returned function is called. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  all(): Project[] {
    return this.current.projects;
  }

  find(name: string): Project | undefined {
    return this.all().find((project) => project.name === name);
  }

  require(name: string): Project {
    const project = this.find(name);
    if (project) return project;
    const names = this.all().map((other) => other.name);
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
  branches(of: Sourced, search: string = "", options?: SearchOptions): Promise<Branch[]> {
    return this.source(of).branches(search.trim(), options);
  }

  /** A branch's commit as the last refresh or checkout saw it, with no I/O. */
  latestCommit(of: Sourced, branch: string): string | undefined {
    return this.source(of).latestCommit(branch);
  }

  /** Afterwards, memory holds every push that came before the call. */
  refresh(of: Sourced): Promise<void> {
    return this.source(of).refresh();
  }

  /** What the remote has now under the first of these full ref names that it knows. */
  lookUp(of: Sourced, refs: string[]): Promise<string | undefined> {
    return this.source(of).lookUp(refs);
  }

  parentsOf(of: Sourced, commit: string): Promise<string[]> {
    return this.source(of).parentsOf(commit);
  }

  /** The branch that the remote's HEAD names now. */
  defaultBranch(of: Sourced): Promise<string | undefined> {
    return this.source(of).defaultBranch();
  }

  /** The names of all branches and tags that the remote has now. */
  refNames(of: Sourced): Promise<RefNames> {
    return this.source(of).refNames();
  }

  /** A branch is always looked up on the remote, so a commit that was just pushed is seen. */
  checkout(project: Project, wanted: Wanted, signal?: AbortSignal): Promise<Checkout> {
    return this.source(project).checkout(wanted, project.manifests, signal);
  }

  git({ source, forge }: Pick<Repository, "source" | "forge">): GitSource {
    const known = this.byConfig.get(source);
    if (known) return known;
    const { git, tokenEnv, component } = source;
    const config = { git, tokenEnv, component, app: sourceAppOf({ source, forge }) };
    const key = JSON.stringify(config);
    const found = this.sources.get(key) ?? new GitSource(config);
    this.sources.set(key, found);
    this.byConfig.set(source, found);
    return found;
  }

  private source({ source, forge }: Sourced): Source {
    return "git" in source ? this.git({ source, forge }) : new DirectorySource(source.directory);
  }
}
