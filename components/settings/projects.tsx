"use client";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";
import { Denied } from "@/components/access/denied";
import { useDenial } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { NoProjects } from "@/components/launch/no-projects";
import { Loaded } from "@/components/problems/loaded";
import { ProblemList } from "@/components/problems/problem-card";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { ProjectRules } from "@/lib/model/setup";
import { FactList } from "./facts";

function Values({ items, none = "None" }: { items: (string | null)[]; none?: string }): ReactNode {
  const given = items.flatMap((item) => item ?? []);
  if (given.length === 0) return none;
  return (
    <ul className="flex flex-wrap gap-x-3 font-mono text-xs leading-5">
      {given.map((item, position) => (
        <li key={position} className="min-w-0">
          {item}
        </li>
      ))}
    </ul>
  );
}

function sentence(parts: (string | false | undefined)[], none: string): string {
  const text = parts.filter(Boolean).join(", and ") || none;
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function ProjectCard({ project }: { project: ProjectRules }): ReactNode {
  const { name, source, manifests, namespace, url, ttl, sleep, caps, parameters, copy, allow } = project;
  const schedule = sleep.at && `at ${sleep.at}${sleep.wakeAt ? ` until ${sleep.wakeAt}` : ""} (${sleep.timeZone})`;
  const most = [
    caps.environments !== undefined && `${caps.environments} in all`,
    caps.perPerson !== undefined && `${caps.perPerson} a person`,
  ];
  const overview = useOverview();
  const { components, clusters = [DEFAULT_CLUSTER] } = overview.projects.find((each) => each.name === name) ?? {};
  const allowed = Object.entries(allow).map(([key, entries]) => `${key}: [${entries.join(", ")}]`);
  return (
    <Section title={name}>
      <div className="grid max-lg:divide-y lg:grid-cols-[3fr_2fr] lg:divide-x">
        <FactList
          facts={{
            Source: <Values items={[source]} />,
            ...(components && { Components: <Values items={components.map((each) => each.name)} /> }),
            Manifests: <Values items={manifests.includes(".") ? [] : manifests} none="The whole source" />,
            Link: (
              <Values
                items={project.urls ? clusters.map((each) => `${each}: ${project.urls?.[each] ?? url}`) : [url]}
              />
            ),
            ...(overview.clusters && { Clusters: <Values items={clusters} /> }),
            Namespace: <Values items={[namespace]} none="One for each environment" />,
            Parameters: <Values items={parameters} />,
          }}
        />
        <FactList
          facts={{
            Lifetime: ttl ?? "No expiry",
            Sleeps: sentence([sleep.after && `after ${sleep.after} without use`, schedule], "by hand"),
            Caps: sentence(most, "none"),
            Copies: <Values items={copy} />,
            Allows: <Values items={allowed} none="Nothing beyond the environment" />,
          }}
        />
      </div>
    </Section>
  );
}

function Projects(): ReactNode {
  const client = useQueryClient();
  const query = useQuery({ ...queries.configuration(offshoot), refetchInterval: 2000 });
  const edit = `${query.data?.loadedAt} ${query.data?.problems.length}`;
  // The launch form, the filters and the banner go by the overview.
  useEffect(() => void client.invalidateQueries({ queryKey: ["overview"] }), [client, edit]);
  return (
    <Loaded query={query} doing="Reading the projects…">
      {({ file, loadedAt, problems, projects }) => (
        <>
          {file !== null && (
            <p role="status" className="text-muted wrap-anywhere">
              {problems.length > 0 && <strong className="font-medium text-ink">These are the last good rules. </strong>}
              Read from <code className="text-xs">{file}</code> <RelativeTime time={loadedAt} />.{" "}
              {problems.length > 0 ? "It is read again when you save it." : "An edit takes effect without a restart."}
            </p>
          )}
          <ProblemList label="Problems of the last edit" problems={problems} tone="bad" />
          {projects.map((project) => (
            <ProjectCard key={project.name} project={project} />
          ))}
          {projects.length === 0 && (
            <div className="card">
              <NoProjects />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

export function ProjectsSection(): ReactNode {
  const denial = useDenial("administer");
  return denial ? <Denied title="The projects’ rules are closed to you" reason={denial} /> : <Projects />;
}
