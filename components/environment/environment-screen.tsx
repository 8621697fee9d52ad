"use client";
import { Tabs } from "radix-ui";
import { useEffect, useRef, useState, type ComponentType, type ReactNode, type RefObject } from "react";
import { OutageNotice } from "@/components/clusters/outage";
import { previewAddress } from "@/components/data/addresses";
import { EnvDialog } from "@/components/env/env-dialog";
import { OverridesNotice } from "@/components/env/overrides-notice";
import { PendingNotice } from "@/components/forge/pending";
import { HistoryTab } from "@/components/history/history-tab";
import { LifetimeNotice } from "@/components/lifetime/lifetime-notice";
import { LogsTab } from "@/components/logs/logs-tab";
import { TerminalTab, useIsSwitchedOff } from "@/components/terminal/terminal-tab";
import { centreTab } from "@/components/ui/bring-into-view";
import { PageTitle } from "@/components/ui/page-title";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { ComponentList } from "./component-list";
import { useFullTitle } from "./environment-name";
import { Gone } from "./gone";
import { Header } from "./header";
import { Notes } from "./notes";
import { ObjectsTab } from "./objects-tab";
import { Problems } from "./problems";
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
  terminal: { label: "Terminal", Panel: TerminalTab },
  history: { label: "History", Panel: HistoryTab },
  settings: { label: "Settings", Panel: SettingsTab },
};

/** A button that opens a tab is far from it, or goes with the tab that it was on, so the focus follows. */
function useFollowingFocus(tab: TabName): RefObject<HTMLButtonElement | null> {
  const trigger = useRef<HTMLButtonElement>(null);
  const shown = useRef(tab);
  useEffect(() => {
    if (shown.current !== tab) trigger.current?.focus();
    shown.current = tab;
    centreTab(trigger.current);
  }, [tab]);
  return trigger;
}

export function EnvironmentScreen({ first }: { first: EnvironmentDetail }): ReactNode {
  const environment = useEnvironment(first);
  const { search, open } = usePageSearch();
  const currentTab = useFollowingFocus(search.tab);
  const { status, pending } = environment;
  const name = qualifiedName(environment);
  const fullTitle = useFullTitle();
  const hasNoShells = useIsSwitchedOff("exec", environment) && search.tab !== "terminal";
  const shown = tabNames.filter((tab) => tab !== "terminal" || !hasNoShells);
  // Once it has been shown it stays mounted, so that a look at the logs closes no shell.
  const [hasShells, setHasShells] = useState(false);
  if (search.tab === "terminal" && !hasShells) setHasShells(true);

  return (
    <div className="space-y-4">
      <PageTitle title={fullTitle(environment)} status={status} />
      {status === "deleted" ? (
        <Gone environment={environment} />
      ) : (
        <>
          <Header environment={environment} />
          <OutageNotice environment={environment} />
          <ComponentList of={environment} />
          <Problems environment={environment} of="problems" />
          <LifetimeNotice environment={environment} />
          {!environment.removesAt && <SleepNotice environment={environment} />}
          {pending && status !== "deleting" && (
            <PendingNotice pending={pending} preview={previewAddress(name, { commit: pending.commit })} />
          )}
          <OverridesNotice environment={environment} />
          <EnvDialog environment={environment} />
          {environment.notes && <Notes text={environment.notes} />}
          <Tabs.Root
            value={search.tab}
            onValueChange={(value) => open({ tab: tabNames.find((tab) => tab === value) ?? "rollout" })}
            activationMode="manual"
          >
            <Tabs.List
              aria-label="Sections"
              // After a click on a tab Radix leaves the focus on the list itself, and would hide its ring.
              style={{ outline: "" }}
              className="flex overflow-x-auto -outline-offset-2 shadow-[inset_0_-1px_var(--color-line)] sm:gap-2"
            >
              {shown.map((tab) => (
                <Tabs.Trigger
                  key={tab}
                  value={tab}
                  ref={tab === search.tab ? currentTab : undefined}
                  className="h-10 shrink-0 border-b-2 border-transparent px-1.5 sm:px-2 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-brand aria-selected:text-ink"
                >
                  {tabs[tab].label}
                </Tabs.Trigger>
              ))}
            </Tabs.List>
            {shown.map((tab) => {
              const { Panel } = tabs[tab];
              return (
                <Tabs.Content
                  key={tab}
                  value={tab}
                  forceMount={(tab === "terminal" && hasShells) || undefined}
                  hidden={tab !== search.tab}
                  className="mt-4 space-y-4 rounded-lg"
                >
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
