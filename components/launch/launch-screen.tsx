"use client";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { Denied } from "@/components/access/denied";
import { launchSearch } from "@/components/data/addresses";
import { useOverview } from "@/components/data/live";
import { Breadcrumbs } from "@/components/ui/breadcrumbs";
import { Callout } from "@/components/ui/callout";
import { Picker } from "@/components/ui/menu";
import { PageTitle } from "@/components/ui/page-title";
import { may, whyNot } from "@/lib/model/access";
import { BranchPicker } from "./branch-picker";
import { ChosenBranch } from "./chosen-branch";
import { NoProjects } from "./no-projects";

export function LaunchScreen(): ReactNode {
  const { projects, rights } = useOverview();
  const [search, setSearch] = useQueryStates(launchSearch, { history: "push" });
  const usual = projects.find(({ name }) => may(rights, "launch", { project: name })) ?? projects[0];
  const project = search.project ? projects.find(({ name }) => name === search.project) : usual;
  const denial = project && whyNot(rights, "launch", { project: project.name });

  return (
    <div className="mx-auto max-w-2xl space-y-3">
      <PageTitle title={search.branch ? `Launch ${search.branch}` : "Launch a branch"} />
      <div className="pb-1">
        <Breadcrumbs here="Launch" />
        <div className="flex flex-wrap items-center justify-between gap-2">
          <h1 className="text-xl leading-8 font-semibold tracking-tight">Launch a branch</h1>
          {projects.length > 0 && (
            <Picker
              label="Project"
              value={project?.name ?? null}
              choices={projects.map(({ name }) => ({ value: name, label: name }))}
              onChange={(name) => void setSearch({ project: name, branch: project ? null : search.branch })}
            />
          )}
        </div>
      </div>
      {projects.length === 0 ? (
        <div className="card">
          <NoProjects />
        </div>
      ) : !project ? (
        <Callout tone="warn">
          <p className="font-medium">There is no project called “{search.project}”.</p>
          <p>The link may be out of date. Choose a project above.</p>
        </Callout>
      ) : denial ? (
        <Denied title={`You cannot launch in ${project.name}`} reason={denial} />
      ) : search.branch ? (
        <ChosenBranch
          key={`${project.name} ${search.branch}`}
          project={project}
          branch={search.branch}
          given={search}
          onSecond={() => void setSearch({ name: "" })}
          onChange={() =>
            void setSearch({
              branch: null,
              name: null,
              ttl: null,
              set: null,
              label: null,
              component: null,
              secret: null,
            })
          }
        />
      ) : (
        <BranchPicker
          key={project.name}
          project={project}
          onPick={(name, branch) => void setSearch({ project: name, branch, name: null })}
        />
      )}
    </div>
  );
}
