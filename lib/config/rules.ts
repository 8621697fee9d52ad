import type { ProjectRules } from "@/lib/model/setup";
import { Remote } from "@/lib/sources/git/remote";
import { projectIn } from "./by-cluster";
import { clustersOf } from "./clusters";
import type { Settings } from "./config";
import type { Project } from "./project";

/** Safe to show. */
export function sourceAddress({ source }: Pick<Project, "source">): string {
  return "git" in source ? new Remote(source).address : source.directory;
}

export function projectRules(settings: Settings, project: Project): ProjectRules {
  const { name, manifests, namespace = null, url = null, ttl = null, sleep = {}, caps = {} } = project;
  const urls = clustersOf(project).flatMap((cluster) => {
    const there = projectIn(settings, project, cluster)?.url;
    return there && there !== url ? [[cluster, there]] : [];
  });
  return {
    name,
    source: sourceAddress(project),
    manifests,
    namespace,
    url,
    ...(urls.length > 0 && { urls: Object.fromEntries(urls) }),
    ttl,
    sleep,
    caps,
    parameters: Object.keys(project.parameters),
    copy: project.copy.map(({ from, kind, name }) => [from, kind, name].filter(Boolean).join("/")),
    allow: Object.fromEntries(Object.entries(project.allow).filter(([, entries]) => entries?.length > 0)),
  };
}
