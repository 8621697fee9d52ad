import type { ProjectRules } from "@/lib/model/setup";
import { Remote } from "@/lib/sources/git/remote";
import type { Project } from "./project";

/** Safe to show. */
export function sourceAddress({ source }: Pick<Project, "source">): string {
  return "git" in source ? new Remote(source).address : source.directory;
}

export function projectRules(project: Project): ProjectRules {
  const { name, manifests, namespace = null, url = null, ttl = null, sleep = {}, caps = {} } = project;
  return {
    name,
    source: sourceAddress(project),
    manifests,
    namespace,
    url,
    ttl,
    sleep,
    caps,
    parameters: Object.keys(project.parameters),
    copy: project.copy.map(({ from, kind, name }) => [from, kind, name].filter(Boolean).join("/")),
    allow: Object.fromEntries(Object.entries(project.allow).filter(([, entries]) => entries?.length > 0)),
  };
}
