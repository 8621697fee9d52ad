"use client";
import { keepPreviousData, useQuery, useQueryClient, type UseQueryOptions } from "@tanstack/react-query";
import { Command } from "cmdk";
import { GitBranch, Search } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useSettled } from "@/components/data/use-settled";
import { Loaded } from "@/components/problems/loaded";
import { Empty } from "@/components/ui/empty";
import { isWebAddress } from "@/components/ui/external-link";
import { useEarlyInput } from "@/components/ui/field";
import { toOffshootError } from "@/lib/model/error";
import type { Branch, BranchList, ProjectInfo } from "@/lib/model/project";
import { BranchSummary } from "./branch-summary";
import { Unread } from "./unread";
import { usePipeline } from "./use-pipeline";

/** With `project`, the branches are another project's than the chosen one. */
type Found = BranchList & { project?: string };

/** Whoever pastes a link need not know which project it belongs to. */
async function findLink(link: string, chosen: ProjectInfo, projects: ProjectInfo[]): Promise<Found> {
  const others = projects
    .filter(({ name, source }) => name !== chosen.name && source === "git")
    .map(({ name }) => name);
  const ask = async (project: string): Promise<Found> => ({ ...(await offshoot.branches(project, link)), project });
  const own = chosen.source === "git" ? await ask(chosen.name) : { items: [] };
  if (own.items.length > 0) return own;
  const answers = await Promise.allSettled(others.map(ask));
  for (const answer of answers) if (answer.status === "fulfilled" && answer.value.items.length > 0) return answer.value;
  // A project that knows the request says why it cannot be launched.
  for (const answer of answers)
    if (answer.status === "rejected" && toOffshootError(answer.reason).class === "not-found") throw answer.reason;
  return own;
}

/** Asking about every row would use up the forge's rate limit. */
function Row({
  project,
  branch,
  pointed,
}: {
  project: ProjectInfo | undefined;
  branch: Branch;
  pointed: boolean;
}): ReactNode {
  const pipeline = usePipeline(project, branch, pointed || branch.pipeline?.state === "building");
  return <BranchSummary branch={{ ...branch, pipeline }} />;
}

function NothingFound({ search, noun }: { search: string; noun: string | undefined }): ReactNode {
  if (!isWebAddress(search))
    return (
      <Empty icon={GitBranch} title={search ? "No branch matches" : "This project has no branches"}>
        <p>A branch shows here once it has been pushed.</p>
      </Empty>
    );
  return (
    <Empty icon={GitBranch} title="This link leads to nothing to launch">
      <p>
        {noun
          ? `The ${noun} may be merged or closed, or belong to a repository that is no project here.`
          : "This project is not connected to GitLab, GitHub or Gitea."}{" "}
        Try its branch’s name.
      </p>
    </Empty>
  );
}

export function BranchPicker({
  project,
  onPick,
}: {
  project: ProjectInfo;
  onPick: (project: string, branch: string) => void;
}): ReactNode {
  const client = useQueryClient();
  const { projects } = useOverview();
  const [text, setText] = useState("");
  const input = useEarlyInput<HTMLInputElement>(text, ({ target }) => setText(target.value));
  const [pointed, setPointed] = useState({ among: "", name: "" });
  const search = useSettled(text.trim(), 80);
  const queryFor = (words: string): UseQueryOptions<Found> => {
    const { queryKey, staleTime } = queries.branches(offshoot, project.name, words);
    const queryFn = (): Promise<Found> =>
      isWebAddress(words) ? findLink(words, project, projects) : offshoot.branches(project.name, words || undefined);
    return { queryKey: [...queryKey], queryFn, staleTime: Number(staleTime) };
  };
  const query = useQuery({
    ...queryFor(search),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => ((project.forge ?? state.data?.unread) && !isWebAddress(search) ? 5000 : false),
  });
  const branches = query.data?.items ?? [];
  // A refresh keeps the choice where it is, and a new search starts from the top.
  const among = `${search} ${query.isPlaceholderData}`;
  const current = branches.find(({ name }) => pointed.among === among && name === pointed.name) ?? branches[0];
  const resting = useSettled(current?.name ?? "", 300);
  const owner = projects.find(({ name }) => name === (query.data?.project ?? project.name));
  const noun = { gitlab: "merge request", github: "pull request", gitea: "pull request", git: undefined }[
    project.forge?.type ?? "git"
  ];

  // Enter may come before the answer to what was typed, and must not pick from the answer before.
  function onKeyDown(event: KeyboardEvent): void {
    if (
      event.key !== "Enter" ||
      event.nativeEvent.isComposing ||
      (search === text.trim() && !query.isPlaceholderData && query.data)
    )
      return;
    event.preventDefault();
    const wanted = queryFor(text.trim());
    void client.prefetchQuery(wanted).then(() => {
      const found = client.getQueryData<Found>(wanted.queryKey);
      if (found?.items[0]) onPick(found.project ?? project.name, found.items[0].name);
    });
  }

  return (
    <Command
      label="Search branches"
      shouldFilter={false}
      value={current?.name ?? ""}
      onValueChange={(name) => setPointed({ among, name })}
      onKeyDown={onKeyDown}
      className="card outline-none"
    >
      <div className="flex items-center gap-2.5 rounded-t-lg border-b px-4 focus-within:border-focus">
        <Search className="text-muted" />
        <Command.Input
          ref={input}
          autoFocus
          value={text}
          onValueChange={setText}
          placeholder={noun ? `Search, or paste a ${noun}’s link` : "Search branches"}
          className="h-12 min-w-0 flex-1 text-base text-ellipsis outline-none max-sm:text-[1rem]"
        />
        {current && <span className="text-xs text-muted max-sm:hidden">Enter to choose</span>}
      </div>
      <Unread list={query.data} className="border-b" />
      <Command.List label="Branches" hidden={branches.length === 0} className="p-1.5">
        {branches.map((branch) => (
          <Command.Item
            key={branch.name}
            value={branch.name}
            onSelect={() => onPick(query.data?.project ?? project.name, branch.name)}
            className="option gap-2.5 px-2.5 py-1.5"
          >
            <Row project={owner} branch={branch} pointed={branch.name === resting} />
          </Command.Item>
        ))}
      </Command.List>
      <Loaded query={query} doing="Fetching the branches…">
        {({ items }) => items.length === 0 && <NothingFound search={search} noun={noun} />}
      </Loaded>
    </Command>
  );
}
