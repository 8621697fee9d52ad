"use client";
import { useQuery } from "@tanstack/react-query";
import { Inbox as InboxIcon } from "lucide-react";
import Link from "next/link";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { environmentAddress, previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { PendingNotice } from "@/components/forge/pending";
import { RequestLink } from "@/components/forge/request-link";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { Picker } from "@/components/ui/menu";
import { Prose } from "@/components/ui/prose";
import { Section } from "@/components/ui/section";
import { ShowMore } from "@/components/ui/show-more";
import { Tag, type Tone } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import type { InboxItem, InboxOutcome, PendingDeploy } from "@/lib/model/forge";
import { titleOf } from "@/lib/model/names";
import { count } from "@/lib/model/text";
import { Trouble } from "./trouble";

const outcomes: Record<InboxOutcome, [Tone, string]> = {
  received: ["busy", "Received"],
  deployed: ["good", "Deployed"],
  "torn-down": ["good", "Torn down"],
  pending: ["warn", "Waiting"],
  ignored: ["plain", "Ignored"],
  refused: ["bad", "Refused"],
  failed: ["bad", "Failed"],
};

function Waiting({ pending }: { pending: PendingDeploy }): ReactNode {
  const { project, branch, environment, commit, launch, request } = pending;
  const preview = launch
    ? previewAddress(undefined, { name: environment, project, branch, commit })
    : previewAddress(environment, { commit });
  return (
    <PendingNotice pending={pending} preview={preview}>
      <p className="-mt-0.5 flex flex-wrap items-center gap-x-2">
        <span className="font-medium">{titleOf({ name: branch, branch, request })}</span>
        {request && <RequestLink request={request} />}
        <span className="text-muted">{project}</span>
      </p>
    </PendingNotice>
  );
}

function Item({ item }: { item: InboxItem }): ReactNode {
  const { time, project, source, event, branch, environment, outcome, detail, repeats } = item;
  const [tone, label] = outcomes[outcome];
  const exists = environment !== null && (outcome === "deployed" || outcome === "torn-down");
  const facts = [
    project,
    source === "timer" && "found by the timer",
    repeats > 0 && `sent ${count(repeats + 1, "time")}`,
  ];
  return (
    <li className="grid grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-4 gap-y-1 px-4 py-2 md:grid-cols-[5rem_minmax(0,2fr)_minmax(0,3fr)_7rem]">
      <Tag tone={tone} className="w-20">
        {label}
      </Tag>
      <div className="min-w-0 max-md:col-span-2">
        <p className="flex items-baseline gap-2">
          <span className="max-w-[60%] shrink-0 truncate font-medium">{event}</span>{" "}
          {exists ? (
            <Link href={environmentAddress(environment)} prefetch={false} className="link truncate leading-6">
              {branch ?? environment}
            </Link>
          ) : (
            <span className="truncate leading-6">{branch}</span>
          )}
        </p>
        <p className="text-xs text-muted">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      <p className="wrap-anywhere max-md:col-span-2">
        <Prose>{detail}</Prose>
      </p>
      <span className="text-right text-xs text-muted max-md:col-start-2 max-md:row-start-1">
        <RelativeTime time={time} />
      </span>
    </li>
  );
}

export function InboxSection(): ReactNode {
  const query = useQuery({ ...queries.inbox(offshoot), refetchInterval: 3000 });
  const [project, setProject] = useQueryState("project", { history: "push" });
  const chosen = <Item extends { project: string }>(items: Item[]): Item[] =>
    items.filter((item) => project === null || item.project === project);
  return (
    <Loaded query={query} doing="Opening the inbox…">
      {({ items, pending, forges }) => (
        <>
          {query.error && <ErrorNotice error={query.error} retry={query.refetch} />}
          <Trouble forges={chosen(forges)} />
          {chosen(pending).length > 0 && (
            <section aria-label="Deploys that wait" className="space-y-2">
              <ShowMore items={chosen(pending)} step={5} noun="deploy">
                {(shown) => shown.map((each) => <Waiting key={each.environment} pending={each} />)}
              </ShowMore>
            </section>
          )}
          <Section
            title="Recent deliveries"
            aside={
              (forges.length > 1 || project !== null) && (
                <Picker
                  label="Project"
                  none="All"
                  value={project}
                  choices={forges.map((forge) => ({ value: forge.project, label: forge.project }))}
                  onChange={(name) => void setProject(name)}
                />
              )
            }
          >
            {chosen(items).length === 0 ? (
              <Empty
                icon={InboxIcon}
                title="Nothing has arrived yet"
                actions={
                  <Link href="/settings?tab=webhooks" className={buttonStyle()}>
                    Set up a webhook
                  </Link>
                }
              >
                <p>What GitLab, GitHub or Gitea reports shows here, with what was done about it.</p>
              </Empty>
            ) : (
              <ShowMore items={chosen(items)} step={50} noun="item">
                {(shown) => (
                  <ul className="divide-y">
                    {shown.map((item) => (
                      <Item key={item.id} item={item} />
                    ))}
                  </ul>
                )}
              </ShowMore>
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}
