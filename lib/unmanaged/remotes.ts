import { hash } from "node:crypto";
import { repositoriesOf } from "@/lib/config/components";
import type { Context } from "@/lib/operations/context";
import { toOffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import type { DiscoverRule } from "@/lib/config/discover";
import type { Project } from "@/lib/config/project";
import { SOURCE } from "@/lib/model/component-commits";
import { longLivedReason, openRequestOf, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import { branchSlug, environmentName } from "@/lib/sources/names";
import { ThrottledTask } from "./throttled-task";

/** Equals GitLab's `CI_ENVIRONMENT_SLUG` for an environment of this name, such as `review/fix-login`. */
export function environmentSlug(name: string): string {
  const dashed = name.toLowerCase().replace(/[^a-z0-9]/gu, "-");
  const slug = (/^[a-z]/.test(dashed) ? dashed : `env-${dashed}`).replace(/-+/g, "-");
  if (slug === name && slug.length <= 24) return slug.replace(/-$/, "");
  const suffix = BigInt(`0x${hash("sha256", name)}`).toString(36);
  return `${slug.slice(0, 17).replace(/-$/, "")}-${suffix.slice(-6)}`;
}

/** Finds branches by the names that pipelines make of them. */
export class SlugIndex {
  private readonly plain = new Map<string, Set<string>>();
  private readonly hashed = new Map<string, Set<string>>();

  constructor(branches: Iterable<string>) {
    const add = (slugs: Map<string, Set<string>>, slug: string, branch: string): unknown =>
      slugs.set(slug, (slugs.get(slug) ?? new Set<string>()).add(branch));
    for (const branch of branches) {
      const slug = branchSlug(branch);
      add(this.plain, slug, branch);
      add(this.plain, environmentSlug(branch), branch);
      for (const name of new Set([branch, slug])) add(this.hashed, environmentSlug(`review/${name}`), branch);
    }
  }

  /**
   * The branches that a label's value or a namespace's name may stand for. A slug with a hash counts after any
   * prefix. One without must be all that is left without one of `prefixes`, or `review-not-main` would be `main`.
   */
  branchesOf(value: string, prefixes: readonly string[]): string[] {
    const words = value.split("-");
    const found = [
      ...words.map((_, from) => this.hashed.get(words.slice(from).join("-"))),
      ...["", ...prefixes].map((prefix) => value.startsWith(prefix) && this.plain.get(value.slice(prefix.length))),
    ];
    return [...(found.find(Boolean) || [])];
  }
}

interface Refs {
  askedAt: number;
  branches: ReadonlySet<string>;
  tags: ReadonlySet<string>;
  /** Each repository's own branches. */
  byRepository?: ReadonlyMap<string, ReadonlySet<string>>;
  slugs?: SlugIndex;
  /** Why the last attempt to list them failed. What is here is then too old to show that a branch is gone. */
  failure?: Problem;
}

/** A cache of what the projects' Git remotes and forges have. */
export class Remotes {
  private readonly refs = new Map<string, Refs>();
  private readonly readers = new Map<string, ThrottledTask>();
  private notesByBranch = new Map<string, BranchNote[]>();
  private readonly notes = new ThrottledTask(() => this.readNotes());

  constructor(
    private readonly context: Context,
    private readonly changed: () => void,
  ) {}

  /** Never rejects. */
  async refresh(olderThanMs: number, projects: Project[] = this.context.projects.all()): Promise<void> {
    const reads = projects.map((project) => {
      const reader = this.readers.get(project.name) ?? new ThrottledTask(() => this.read(project));
      this.readers.set(project.name, reader);
      return reader.ifOlderThan(olderThanMs);
    });
    await Promise.all([...reads, projects.some(({ forge }) => forge) && this.notes.ifOlderThan(olderThanMs)]);
  }

  /** True only if a listing that was asked for after `deployedAt` has other branches, and not this name. */
  lacks(project: string, branch: string, deployedAt: number): boolean {
    const refs = this.refs.get(project);
    return showsAbsence(refs, deployedAt) && !refs?.branches.has(branch) && !refs?.tags.has(branch);
  }

  /** The branches that a label's value or a namespace's name fits. It is undefined if there may be one unseen. */
  branchesOf(value: string, rules: readonly DiscoverRule[], deployedAt: number): string[] | undefined {
    const { project = "", match = [] } = rules.find((rule) => rule.project) ?? {};
    const refs = this.refs.get(project);
    if (!refs) return undefined;
    refs.slugs ??= new SlugIndex(refs.branches);
    const prefixes = [...match.map((pattern) => pattern.replace(/[*?].*/, "")), "review-", `${project}-`];
    const found = refs.slugs.branchesOf(value, prefixes);
    return found.length > 0 || showsAbsence(refs, deployedAt) ? found : undefined;
  }

  /** The branch whose environment has this name by default. */
  branchNamed(name: string): { project: string; branch: string } | undefined {
    for (const [project, { branches }] of this.refs)
      for (const branch of branches)
        if (environmentName({ name: project }, branch) === name) return { project, branch };
    return undefined;
  }

  /** A branch's newest request, unless one is open, the branch is long-lived, or another repository still has it. */
  endedRequest(project: string, branch: string): KnownRequest | undefined {
    const notes = this.notesByBranch.get(`${project} ${branch}`);
    if (!notes || notes.some((note) => longLivedReason(note) ?? openRequestOf(note))) return undefined;
    const ended = notes.flatMap(({ requests: [newest] }) => newest ?? []);
    const goesOn = [...(this.refs.get(project)?.byRepository ?? [])].some(
      ([name, branches]) => branches.has(branch) && !ended.some(({ repository = SOURCE }) => repository === name),
    );
    return goesOn ? undefined : ended.sort((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0))[0];
  }

  get warnings(): Problem[] {
    return [...this.refs.values()].flatMap(({ failure }) => failure ?? []);
  }

  private async read(project: Project): Promise<void> {
    const askedAt = this.context.clock.now();
    const before = this.refs.get(project.name) ?? { askedAt, branches: new Set<string>(), tags: new Set<string>() };
    try {
      const repositories = repositoriesOf(project);
      const listings = await Promise.all(repositories.map((each) => this.context.projects.refNames(each)));
      const branches = [...new Set(listings.flatMap((each) => each.branches))];
      const tags = listings.flatMap((each) => each.tags);
      const byRepository = new Map(repositories.map(({ name }, index) => [name, new Set(listings[index]?.branches)]));
      const same = branches.length === before.branches.size && branches.every((name) => before.branches.has(name));
      const slugs = same ? before.slugs : undefined;
      this.refs.set(project.name, { askedAt, branches: new Set(branches), tags: new Set(tags), slugs, byRepository });
    } catch (error) {
      const { code, message, fix } = toOffshootError(error);
      const failure = problem({ code, message: `Deleted branches of ${project.name} are not known. ${message}`, fix });
      this.refs.set(project.name, { ...before, failure });
    }
    this.changed();
  }

  private async readNotes(): Promise<void> {
    const notes = await this.context.store.branchNotes.list();
    this.notesByBranch = new Map();
    for (const note of notes) {
      const key = `${note.project} ${note.branch}`;
      this.notesByBranch.set(key, [...(this.notesByBranch.get(key) ?? []), note]);
    }
  }
}

function showsAbsence(refs: Refs | undefined, deployedAt: number): boolean {
  const isWhole = [...(refs?.byRepository?.values() ?? [])].every(({ size }) => size > 0);
  return refs !== undefined && !refs.failure && isWhole && refs.branches.size > 0 && refs.askedAt >= deployedAt;
}
