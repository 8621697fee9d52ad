"use client";
import { useQueryState } from "nuqs";
import { Tabs } from "radix-ui";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { centreTab } from "@/components/ui/bring-into-view";
import { PageTitle } from "@/components/ui/page-title";
import { ChecksSection } from "./checks";
import { ClustersSection } from "./clusters";
import { InboxSection } from "./inbox";
import { LoginsSection } from "./logins";
import { ProjectsSection } from "./projects";
import { sectionsFor } from "./sections";
import { TokensSection } from "./tokens";
import { WebhooksSection } from "./webhooks";

const panels = {
  inbox: <InboxSection />,
  projects: <ProjectsSection />,
  clusters: <ClustersSection />,
  checks: <ChecksSection />,
  webhooks: <WebhooksSection />,
  tokens: <TokensSection />,
  logins: <LoginsSection />,
};

export function SettingsScreen(): ReactNode {
  const [tab, setTab] = useQueryState("tab", { history: "push" });
  const offered = sectionsFor(useOverview(), tab);
  const current = offered.find(({ name }) => name === tab) ?? offered[0];
  return (
    <div className="space-y-2">
      <PageTitle title="Settings" />
      <h1 className="text-xl font-semibold tracking-tight">Settings</h1>
      <Tabs.Root value={current?.name} onValueChange={(name) => void setTab(name)} activationMode="manual">
        <Tabs.List
          aria-label="Sections"
          // After a click on a tab Radix leaves the focus on the list itself, and would hide its ring.
          style={{ outline: "" }}
          className="flex overflow-x-auto -outline-offset-2 shadow-[inset_0_-1px_var(--color-line)] sm:gap-2"
        >
          {offered.map(({ name, label }) => (
            <Tabs.Trigger
              key={name}
              value={name}
              ref={name === current?.name ? centreTab : undefined}
              className="h-10 shrink-0 border-b-2 border-transparent px-1.5 sm:px-2 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-brand aria-selected:text-ink"
            >
              {label}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {offered.map(({ name }) => (
          <Tabs.Content key={name} value={name} className="mt-4 space-y-4 rounded-lg">
            {panels[name]}
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </div>
  );
}
