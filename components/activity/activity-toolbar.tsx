"use client";
import { X } from "lucide-react";
import type { SetValues } from "nuqs";
import type { ReactNode } from "react";
import { ClusterPicker } from "@/components/clusters/cluster-picker";
import { Button } from "@/components/ui/button";
import { Picker, type Choice } from "@/components/ui/menu";
import { SearchField } from "@/components/ui/search-field";
import { ActivityOutcome, type ActivityList } from "@/lib/model/activity";
import type { ActivitySearch, activitySearch } from "./filters";
import { actionLabel, outcomeLooks } from "./words";

interface Props {
  search: ActivitySearch;
  onChange: SetValues<typeof activitySearch>;
  inUse: ActivityList | undefined;
}

const periods = [
  { value: "1h", label: "An hour ago" },
  { value: "1d", label: "A day ago" },
  { value: "7d", label: "A week ago" },
  { value: "30d", label: "30 days ago" },
];

const plain = (values: string[] = []): Choice<string>[] => values.map((value) => ({ value, label: value }));

export function ActivityToolbar({ search, onChange, inUse }: Props): ReactNode {
  return (
    <div role="search" className="flex flex-wrap gap-2">
      <SearchField
        aria-label="Search the activity"
        placeholder="Environment, commit or reason"
        value={search.q}
        onChange={({ target }) => void onChange({ q: target.value }, { history: search.q ? "replace" : "push" })}
        className="flex-1 basis-64"
      />
      {(["environment", "until"] as const).map(
        (key) =>
          search[key] && (
            <Button key={key} className="max-w-full" onClick={() => void onChange({ [key]: null })}>
              <span className="sr-only">Remove the filter</span>
              <span className="font-normal text-muted">{actionLabel(key)}</span>
              <span className="max-w-56 truncate">{search[key]}</span>
              <X className="text-muted" />
            </Button>
          ),
      )}
      <Picker
        label="Project"
        none="Any project"
        value={search.project}
        choices={plain(inUse?.projects)}
        onChange={(project) => void onChange({ project })}
      />
      <ClusterPicker value={search.cluster} onChange={(cluster) => void onChange({ cluster })} />
      <Picker
        label="Who"
        none="Anyone"
        value={search.actor}
        choices={plain(inUse?.actors)}
        onChange={(actor) => void onChange({ actor })}
      />
      <Picker
        label="Action"
        none="Any action"
        value={search.action}
        choices={(inUse?.actions ?? []).map((value) => ({ value, label: actionLabel(value) }))}
        onChange={(action) => void onChange({ action })}
      />
      <Picker
        label="Outcome"
        none="Any outcome"
        value={search.outcome}
        choices={ActivityOutcome.options.map((value) => ({ value, label: outcomeLooks[value].label }))}
        onChange={(outcome) => void onChange({ outcome })}
      />
      <Picker
        label="Since"
        none="The beginning"
        value={search.since}
        choices={periods}
        onChange={(since) => void onChange({ since })}
      />
    </div>
  );
}
