"use client";
import { ScrollText } from "lucide-react";
import { Tabs } from "radix-ui";
import type { ComponentType, ReactNode } from "react";
import { previewAddress } from "@/components/data/addresses";
import { PendingNotice } from "@/components/forge/pending";
import { HistoryTab } from "@/components/history/history-tab";
import { LifetimeNotice } from "@/components/lifetime/lifetime-notice";
import { LogsTab } from "@/components/logs/logs-tab";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { PageTitle } from "@/components/ui/page-title";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { Problem } from "@/lib/model/problem";
import { Gone } from "./gone";
import { Header } from "./header";
import { Notes } from "./notes";
import { ObjectsTab } from "./objects-tab";
import { RolloutTab } from "./rollout-tab";
import { SettingsTab } from "./settings-tab";
import { SleepNotice } from "./sleep-notice";
import { tabNames, type TabName } from "./tabs";
import { useEnvironment } from "./use-environment";
import { usePageSearch } from "./use-page-search";

const tabs: Record<TabName, { label: string; Panel: ComponentType<{ environment: EnvironmentDetail }> }> = {
  rollout: { label: "Rollout", Panel: RolloutTab },
  objects: { label: "Objects", Panel: ObjectsTab },
  logs: { label: "Logs", Panel: LogsTab },
  history: { label: "History", Panel: HistoryTab },
  settings: { label: "Settings", Panel: SettingsTab },
};

export function EnvironmentScreen({ first }: { first: EnvironmentDetail }): ReactNode {
  const environment = useEnvironment(first);
  const { search, open } = usePageSearch();
  const { name, branch, status, problems, warnings, pods, pending } = environment;

  function logsButton({ pod, object, container }: Problem): ReactNode {
    const workload = pods.find((each) => each.workload === object)?.workload;
    const source = pods.some((each) => each.name === pod) ? { pod, container } : workload ? { workload } : undefined;
    return (
      source && (
        <Button look="quiet" icon={ScrollText} onClick={() => open({ tab: "logs", ...source })}>
          Logs
        </Button>
      )
    );
  }

  return (
    <div className="space-y-4">
      <PageTitle title={branch ?? name} status={status} />
      {status === "deleted" ? (
        <Gone environment={environment} />
      ) : (
        <>
          <Header environment={environment} />
          <ProblemList label="Problems" tone="bad" problems={problems} actionFor={logsButton} />
          <LifetimeNotice environment={environment} />
          {!environment.removesAt && <SleepNotice environment={environment} />}
          {pending && status !== "deleting" && (
            <PendingNotice pending={pending} preview={previewAddress(name, { commit: pending.commit })} />
          )}
          {environment.notes && <Notes text={environment.notes} />}
          <Tabs.Root
            value={search.tab}
            onValueChange={(value) => open({ tab: tabNames.find((tab) => tab === value) ?? "rollout" })}
            activationMode="manual"
          >
            <Tabs.List
              aria-label="Sections"
              className="flex overflow-x-auto shadow-[inset_0_-1px_var(--color-line)] sm:gap-2"
            >
              {tabNames.map((tab) => (
                <Tabs.Trigger
                  key={tab}
                  value={tab}
                  className="h-10 shrink-0 border-b-2 border-transparent px-2 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-brand aria-selected:text-ink"
                >
                  {tabs[tab].label}
                </Tabs.Trigger>
              ))}
            </Tabs.List>
            {tabNames.map((tab) => {
              const { Panel } = tabs[tab];
              return (
                <Tabs.Content key={tab} value={tab} className="mt-4 space-y-4 rounded-lg">
                  {tab === "rollout" && (
                    <ProblemList label="Warnings" tone="warn" problems={warnings} actionFor={logsButton} />
                  )}
                  <Panel environment={environment} />
                </Tabs.Content>
              );
            })}
          </Tabs.Root>
        </>
      )}
    </div>
  );
}
