import type { z } from "zod";
import { componentVariableNames } from "@/lib/manifests/variables";
import { SOURCE } from "@/lib/model/component-commits";
import { reportIssue } from "./fields";
import { forgePlace, type ForgeConfig } from "./forge";
import type { ComponentsConfig, GitConfig, SourceConfig } from "./source";

interface Written {
  source: z.output<typeof SourceConfig>;
  components: z.output<typeof ComponentsConfig>;
  forge?: ForgeConfig;
}

/** One of a project's Git repositories. `Projects` takes it wherever it takes a project. */
export interface Repository {
  /** `source`, or the name of the first component that is in it. */
  name: string;
  source: GitConfig & { component?: string };
  /** The project's, as it applies to this repository. */
  forge?: ForgeConfig;
}

/** A component, or the source under the name `source`. */
export interface ProjectComponent {
  name: string;
  repository: Repository;
  fallback?: string;
  paths?: string[];
}

const isWeb = (address: string): boolean => /^https?:/i.test(address);

function urlOf(address: string): URL | undefined {
  const { url } = forgePlace(undefined, address);
  return url && URL.canParse(url) ? new URL(url) : undefined;
}

/** An SSH address does not say at which scheme and port its host serves the web. */
function isSameHost(one: string, other: string): boolean {
  const part = isWeb(one) && isWeb(other) ? "origin" : "hostname";
  return urlOf(one) !== undefined && urlOf(one)?.[part] === urlOf(other)?.[part];
}

function isSameRepository(one: string, other: string): boolean {
  const bare = (address: string): string => address.replace(isWeb(address) ? /(\.git)?\/*$/ : /\/*$/, "");
  return bare(one) === bare(other);
}

/** The forge's token never goes to another host, so a repository there is followed through Git and deliveries alone. */
function forgeFor(forge: ForgeConfig, home: string, git: string): ForgeConfig {
  const { url } = forgePlace(forge, home);
  if (isSameHost(git, home) || (url && isSameHost(git, `${url}/-`))) return { ...forge, url, repository: undefined };
  const isElsewhere = urlOf(git) !== undefined || !forge.webhookSecretEnv;
  const deployOn = isElsewhere && forge.deployOn === "pipeline" ? "push" : forge.deployOn;
  return { ...forge, url: undefined, repository: undefined, tokenEnv: undefined, app: undefined, deployOn };
}

function repositoryOf(name: string, own: GitConfig, { source, forge: shared }: Written): Repository {
  const home = "git" in source ? source : undefined;
  const forge = shared && home && name !== SOURCE ? forgeFor(shared, home.git, own.git) : shared;
  const takesToken = home && isWeb(own.git) && isSameHost(own.git, home.git);
  const { git, tokenEnv = takesToken ? home.tokenEnv : undefined, fallback, deployOn } = own;
  return {
    name,
    source: { git, tokenEnv, fallback, ...(name !== SOURCE && { component: name }) },
    forge: forge && deployOn && forge.deployOn !== "manual" ? { ...forge, deployOn } : forge,
  };
}

function arrange(project: Written): ProjectComponent[] {
  const all: ProjectComponent[] = [];
  const written = { ...("git" in project.source && { [SOURCE]: project.source }), ...project.components };
  const entries = Object.entries<Written["components"][string]>(written);
  for (const [name, { git, paths, ...rest }] of entries) {
    const shared = all.find(({ repository }) => git === undefined || isSameRepository(repository.source.git, git));
    // These two are about the whole repository, whichever of its components says them.
    const alike = entries.flatMap(([, other]) => (git && other.git && isSameRepository(other.git, git) ? other : []));
    const { tokenEnv } = alike.find((other) => other.tokenEnv) ?? {};
    const { deployOn } = alike.find((other) => other.deployOn) ?? {};
    const repository =
      shared?.repository ?? repositoryOf(name, { ...rest, git: git ?? "", tokenEnv, deployOn }, project);
    all.push({ name, repository, fallback: rest.fallback ?? repository.source.fallback, paths });
  }
  return all;
}

const arranged = new WeakMap<Written, ProjectComponent[]>();

/** The source, if it is a repository, and then the components. */
export function componentsOf(project: Written): ProjectComponent[] {
  if (!arranged.has(project)) arranged.set(project, arrange(project));
  return arranged.get(project) ?? [];
}

/** Each repository once, the source's first. */
export function repositoriesOf(project: Written): Repository[] {
  return [...new Set(componentsOf(project).map(({ repository }) => repository))];
}

export function hasComponents<Project extends Written>(project: Project | undefined): boolean {
  return Object.keys(project?.components ?? {}).length > 0;
}

/** What is wrong between a project's `components` and the rest of it. */
export function checkComponents<Project extends Written & { parameters: object }>(
  project: Project,
  context: z.RefinementCtx,
): Project {
  const { source, components, parameters, forge } = project;
  const taken = new Map(Object.keys(parameters).map((name) => [name, `the parameter ${name}`]));
  for (const [name, { git, deployOn }] of Object.entries(components)) {
    const path = ["components", name];
    if (git === undefined && !("git" in source))
      reportIssue(context, path, "has only paths, and the source is no repository", { fix: "Give it its own git." });
    if (git === undefined && deployOn)
      reportIssue(context, [...path, "deployOn"], "is for a whole repository", { fix: "Move it to source." });
    const variables = componentVariableNames(name);
    const clash = variables.find((variable) => taken.has(variable));
    if (clash)
      reportIssue(context, path, `gives \${${clash}}, and so does ${taken.get(clash)}`, { fix: "Rename one of them." });
    for (const variable of variables) taken.set(variable, `the component ${name}`);
  }
  if ("git" in source && source.deployOn && !hasComponents(project))
    reportIssue(context, ["source", "deployOn"], "needs components", { fix: "Set forge.deployOn instead." });
  const waits = [source, ...Object.values(components)].some((each) => "git" in each && each.deployOn === "pipeline");
  if (waits && !(forge?.tokenEnv ?? forge?.app ?? forge?.webhookSecretEnv))
    reportIssue(context, ["components"], "wait for pipelines, and there is no way to hear from the forge", {
      fix: "Add forge.tokenEnv, forge.webhookSecretEnv or both.",
    });
  return project;
}
