import { LRUCache } from "lru-cache";
import { repositoriesOf, type Repository } from "@/lib/config/components";
import { toOffshootError } from "@/lib/model/error";
import { branchOf, type ForgeInfo, type Pipeline } from "@/lib/model/forge";
import type { Clock } from "@/lib/model/service";
import { forgePlace, githubAppOf, type ForgeConfig } from "@/lib/config/forge";
import type { Project } from "@/lib/config/project";
import type { KnownRequest } from "@/lib/store/branch-note";
import { webhookAddress } from "./addresses";
import type { Forge, ForgeApi, PipelineSubject } from "@/lib/forges/forge";
import { gitea } from "@/lib/forges/gitea";
import { github } from "@/lib/forges/github";
import { gitlab } from "@/lib/forges/gitlab";
import { Rest } from "@/lib/forges/rest";

const forges = { gitlab, github, gitea, git: undefined };
const MOST_PIPELINES = 5000;
/** A pipeline that stays as it is gets asked about ever more rarely, since a delivery would tell of a change. */
const PIPELINE_PAUSE = { share: 0.1, longestMs: 300_000 };

interface Heard {
  pipeline: Pipeline;
  since: number;
  askedAt: number;
}

type Activity = "remote" | "requests" | "branches" | "pipelines" | "reports" | "timer";

/** The forge of one of a project's repositories, and what this process has heard from it. */
export class ProjectForge {
  readonly forge: Forge | undefined;
  /** Absent without a token. */
  readonly api: ForgeApi | undefined;
  /** The repository's path on the forge, such as `acme/shop`. */
  readonly path: string | undefined;
  /** By number. */
  open = new Map<number, KnownRequest>();
  /** Whether `open` is the forge's whole list, as of the last time that it was asked. */
  listed = false;
  /** Whether the repository had no pipeline at all, when that was last asked. */
  noPipeline: { found: boolean; askedAt: number } | undefined;
  private readonly troubles = new Map<Activity, { message: string; fix: string }>();
  private readonly pipelines = new LRUCache<string, Heard>({ max: MOST_PIPELINES });

  constructor(
    readonly project: Project,
    readonly repository: Repository,
    readonly config: ForgeConfig,
    private readonly clock: Clock,
  ) {
    const { url, repository: path } = forgePlace(config, repository.source.git);
    const { tokenEnv, requiredChecks } = config;
    const app = githubAppOf(repository);
    const forge = (this.forge = forges[config.type]);
    this.path = path;
    if (!forge || !(tokenEnv || app) || !url || !path) return;
    const { name, pageSize } = forge;
    const rest = new Rest({ forge: name, address: forge.apiAddress(url), tokenEnv, app, pageSize, clock });
    const api = forge.api(rest, path, requiredChecks);
    const all = (requests: KnownRequest[]): KnownRequest[] => requests.map((request) => this.withRepository(request));
    this.api = {
      ...api,
      openRequests: () => api.openRequests().then(all),
      requestsInto: (branch) => api.requestsInto(branch).then(all),
      request: (number) => api.request(number).then((request) => request && this.withRepository(request)),
    };
  }

  /** Numbers are unique only within a repository, so a component's request says which it is in. */
  withRepository(request: KnownRequest): KnownRequest {
    const { component } = this.repository.source;
    return component ? { ...request, repository: component } : request;
  }

  get secret(): string | undefined {
    return process.env[this.config.webhookSecretEnv ?? ""]?.trim() || undefined;
  }

  /** Gives `undefined` if the work fails, and keeps the cause for the inbox until the same kind of work succeeds. */
  async attempt<Value>(activity: Activity, work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      const value = await work();
      this.troubles.delete(activity);
      return value;
    } catch (error) {
      const { message, fix } = toOffshootError(error);
      this.troubles.set(activity, { message, fix });
      return undefined;
    }
  }

  troubleWith(activity: Activity): string | undefined {
    return this.troubles.get(activity)?.message;
  }

  /** A hook of a group or an organisation also sends other repositories' events. */
  isOwnRepository(path: string | undefined): boolean {
    if (!path || !this.path) return true;
    const [one, other] = [`/${path.toLowerCase()}`, `/${this.path.toLowerCase()}`];
    return one === other || (!this.config.repository && other.endsWith(one));
  }

  heard(request: KnownRequest): void {
    if (request.state === "open") this.open.set(request.number, request);
    else this.open.delete(request.number);
  }

  openOn(branch: string): KnownRequest[] {
    return [...this.open.values()].filter((request) => branchOf(request) === branch);
  }

  async listRequests(): Promise<void> {
    const requests = await this.attempt("requests", async () => this.api?.openRequests());
    this.listed = requests !== undefined;
    if (requests) this.open = new Map(requests.map((request) => [request.number, request]));
  }

  lastPipeline({ branch, commit }: PipelineSubject): Pipeline | undefined {
    return this.pipelines.get(`${commit} ${branch}`)?.pipeline;
  }

  /** For a delivery that says that it has changed. */
  forgetPipeline({ branch, commit }: PipelineSubject): void {
    this.pipelines.delete(`${commit} ${branch}`);
  }

  /** `undefined` if the forge cannot be asked. */
  async pipeline(subject: PipelineSubject, { fresh }: { fresh: boolean }): Promise<Pipeline | undefined> {
    const key = `${subject.commit} ${subject.branch}`;
    const known = this.pipelines.get(key);
    const askedAt = this.clock.now();
    const pause = known ? Math.min((known.askedAt - known.since) * PIPELINE_PAUSE.share, PIPELINE_PAUSE.longestMs) : 0;
    if (known && !fresh && askedAt - known.askedAt < pause) return known.pipeline;
    const pipeline = await this.attempt("pipelines", async () => this.api?.pipeline(subject));
    if (!pipeline) return undefined;
    this.pipelines.set(key, {
      pipeline,
      askedAt,
      since: known?.pipeline.state === pipeline.state ? known.since : askedAt,
    });
    return pipeline;
  }

  /** For the whole project. */
  info(): ForgeInfo {
    const { type, launch, label = null, deployOn, webhookSecretEnv } = this.config;
    const troubles = forgesOf(this.project, this.clock).flatMap(({ troubles: own, repository: { source } }) =>
      [...own.values()].map(({ message, fix }) => ({
        message: source.component ? `${source.component}: ${message}` : message,
        fix,
      })),
    );
    const trouble = [...new Map(troubles.map((found) => [found.message, found])).values()];
    if (webhookSecretEnv && !this.secret) {
      const message = `${webhookSecretEnv}, which holds the webhook's secret, is not set, so every delivery is refused.`;
      trouble.push({ message, fix: `Set ${webhookSecretEnv} where Offshoot runs, and start it again.` });
    }
    const webhook = webhookSecretEnv ? webhookAddress(this.project.name) : null;
    return {
      project: this.project.name,
      type,
      webhook,
      hasToken: this.api !== undefined,
      launch,
      label,
      deployOn,
      trouble,
    };
  }
}

const opened = new WeakMap<Project, ProjectForge[]>();

/**
 * One for each repository, the source's first. They are the same for as long as the project is loaded, so that all
 * callers share their pauses and what they have heard.
 */
export function forgesOf(project: Project, clock: Clock): ProjectForge[] {
  const all =
    opened.get(project) ??
    repositoriesOf(project).flatMap((each) => (each.forge ? new ProjectForge(project, each, each.forge, clock) : []));
  opened.set(project, all);
  return all;
}

/** The source's, which speaks for the project. */
export function forgeOf(project: Project, clock: Clock): ProjectForge | undefined {
  return forgesOf(project, clock)[0];
}
