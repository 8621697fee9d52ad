"use client";
import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { Command } from "cmdk";
import { GitBranch, Search } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { useSettled } from "@/components/data/use-settled";
import { Loaded } from "@/components/problems/loaded";
import { Empty } from "@/components/ui/empty";
import { BranchSummary } from "./branch-summary";

export function BranchPicker({ project, onPick }: { project: string; onPick: (branch: string) => void }): ReactNode {
  const client = useQueryClient();
  const [text, setText] = useState("");
  const [pointed, setPointed] = useState({ among: "", name: "" });
  const search = useSettled(text.trim(), 80);
  const query = useQuery({ ...queries.branches(offshoot, project, search), placeholderData: keepPreviousData });
  const branches = query.data?.items ?? [];
  const among = branches.map((branch) => branch.name).join(" ");

  // Enter may come before the answer to what was typed, and must not pick from the answer before.
  function onKeyDown(event: KeyboardEvent): void {
    if (
      event.key !== "Enter" ||
      event.nativeEvent.isComposing ||
      (search === text.trim() && !query.isPlaceholderData && query.data)
    )
      return;
    event.preventDefault();
    const wanted = queries.branches(offshoot, project, text.trim());
    void client.prefetchQuery(wanted).then(() => {
      const first = client.getQueryData(wanted.queryKey)?.items[0];
      if (first) onPick(first.name);
    });
  }

  return (
    <Command
      label="Search branches"
      shouldFilter={false}
      value={pointed.among === among ? pointed.name : (branches[0]?.name ?? "")}
      onValueChange={(name) => setPointed({ among, name })}
      onKeyDown={onKeyDown}
      className="card outline-none"
    >
      <div className="flex items-center gap-2.5 rounded-t-lg border-b px-4 focus-within:border-focus">
        <Search className="text-muted" />
        <Command.Input
          autoFocus
          value={text}
          onValueChange={setText}
          placeholder="Search branches"
          className="h-12 min-w-0 flex-1 text-base outline-none max-sm:text-[1rem]"
        />
        <span className="text-xs text-muted max-sm:hidden">Enter to choose</span>
      </div>
      <Command.List label="Branches" hidden={branches.length === 0} className="p-1.5">
        {branches.map((branch) => (
          <Command.Item
            key={branch.name}
            value={branch.name}
            onSelect={() => onPick(branch.name)}
            className="option gap-2.5 px-2.5 py-1.5"
          >
            <BranchSummary branch={branch} />
          </Command.Item>
        ))}
      </Command.List>
      <Loaded query={query} doing="Fetching the branches…">
        {({ items }) =>
          items.length === 0 && (
            <Empty icon={GitBranch} title={search ? "No branch matches" : "This project has no branches"}>
              <p>A branch shows here once it has been pushed.</p>
            </Empty>
          )
        }
      </Loaded>
    </Command>
  );
}
