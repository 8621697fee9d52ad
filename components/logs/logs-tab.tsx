"use client";
import { Download, Pause, Play, ScrollText } from "lucide-react";
import { useDeferredValue, useMemo, useState, type ReactNode } from "react";
import { Denied } from "@/components/access/denied";
import { useDenial } from "@/components/access/use-rights";
import { usePageSearch } from "@/components/environment/use-page-search";
import { ErrorNotice } from "@/components/problems/error-notice";
import { bringIntoView } from "@/components/ui/bring-into-view";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/empty";
import { Picker } from "@/components/ui/menu";
import { SearchField } from "@/components/ui/search-field";
import { Segmented } from "@/components/ui/segmented";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { LogQuery } from "@/lib/model/stream";
import { count } from "@/lib/model/text";
import { LogLines } from "./log-lines";
import { useFollowedPod } from "./use-followed-pod";
import { useLogs, type LogEntry } from "./use-logs";

function download(fileName: string, entries: LogEntry[]): void {
  const lines = entries.map(({ time, pod, container, plain }) => `${time ?? "-"} ${pod}/${container} ${plain}\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/plain" }));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function Log({ name, query, find }: { name: string; query: LogQuery; find: string }): ReactNode {
  const { entries: arriving, trimmed, error } = useLogs(name, query);
  const [paused, setPaused] = useState<LogEntry[]>();
  const entries = paused ?? arriving;
  const matching = useMemo(() => {
    const wanted = find.toLowerCase();
    return wanted ? entries.filter((entry) => entry.plain.toLowerCase().includes(wanted)) : entries;
  }, [entries, find]);
  const waiting = paused ? (arriving.at(-1)?.id ?? -1) - (paused.at(-1)?.id ?? -1) : 0;

  return (
    <>
      {error && (
        <div className="border-b p-3">
          <ErrorNotice error={error} />
        </div>
      )}
      <div className="h-[max(18rem,100dvh-29rem)]">
        {matching.length > 0 ? (
          <LogLines
            entries={matching}
            find={find}
            named={!query.pod}
            following={!paused}
            onTakeOver={() => setPaused(arriving)}
          />
        ) : (
          <Empty icon={ScrollText} title={entries.length > 0 ? "No line matches" : "No lines yet"}>
            <p>
              {query.previous
                ? "Only a container that has restarted has a previous log."
                : "New lines show here as they are written."}
            </p>
          </Empty>
        )}
      </div>
      <div className="flex items-center gap-1 border-t py-1.5 pr-2 pl-4">
        <p className="mr-auto text-xs text-muted tabular-nums">
          {find && `${matching.length.toLocaleString("en")} of `}
          {trimmed && "the newest "}
          {count(entries.length, "line")}
          {paused && !query.previous && (
            <span className="text-warn"> · Paused{waiting > 0 && `, ${count(waiting, "new line")}`}</span>
          )}
        </p>
        {!query.previous && (
          <Button look="quiet" icon={paused ? Play : Pause} onClick={() => setPaused(paused ? undefined : arriving)}>
            {paused ? "Resume" : "Pause"}
          </Button>
        )}
        <Button
          look="quiet"
          icon={Download}
          refusal={entries.length > 0 ? undefined : "There are no lines."}
          onClick={() => download(`${query.pod ?? name}.log`, entries)}
        >
          Download
        </Button>
      </div>
    </>
  );
}

function Logs({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { pods } = environment;
  const name = qualifiedName(environment);
  const { search, change } = usePageSearch();
  const { query, notice } = useFollowedPod(pods);
  const { workload = null, pod = null, container = null, previous } = query;
  const find = useDeferredValue(search.find);

  const workloads = [...new Set(pods.flatMap((each) => each.workload ?? []))];
  const ofWorkload = pods.filter((each) => !workload || each.workload === workload);
  const chosen = ofWorkload.filter((each) => !pod || each.name === pod);
  const containers = [...new Set(chosen.flatMap((each) => each.containers))];
  // A previous log is read again at a pod's first restart. Later ones would replace it while it is being read.
  const restarted = previous ? chosen.filter(({ restarts }) => restarts > 0).length : 0;
  const choices = (values: string[]): { value: string; label: string }[] =>
    values.map((value) => ({ value, label: value }));

  // The newest lines are the lowest, and a problem above the tabs would leave them out of sight.
  return (
    <div ref={bringIntoView} className="card -scroll-mb-22">
      <div className="flex flex-wrap gap-2 border-b p-2">
        <SearchField
          aria-label="Search the log"
          placeholder="Search the log"
          value={search.find}
          onChange={({ target }) => void change({ find: target.value }, { history: "replace" })}
          className="flex-1 basis-56"
        />
        <Picker
          label="Workload"
          none="All workloads"
          value={workload}
          choices={choices(workloads)}
          onChange={(next) => void change({ workload: next, pod: null, container: null })}
        />
        <Picker
          label="Pod"
          none="All pods"
          value={pod}
          choices={choices(ofWorkload.map((each) => each.name))}
          onChange={(next) => void change({ pod: next, container: null })}
        />
        {(containers.length > 1 || container) && (
          <Picker
            label="Container"
            none="All containers"
            value={container}
            choices={choices(containers)}
            onChange={(next) => void change({ container: next })}
          />
        )}
        <Segmented
          label="Which run of the container"
          value={previous ? "previous" : "live"}
          choices={[
            { value: "live", label: "Live" },
            { value: "previous", label: "Previous" },
          ]}
          onChange={(run) => void change({ previous: run === "previous" })}
        />
      </div>
      <p role="status" className="border-b bg-busy-soft px-4 py-2 wrap-anywhere empty:hidden">
        {notice}
      </p>
      <Log key={JSON.stringify([query, restarted])} name={name} query={query} find={find} />
    </div>
  );
}

export function LogsTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const denial = useDenial("logs", environment);
  return denial ? <Denied title="Logs are closed to you" reason={denial} /> : <Logs environment={environment} />;
}
