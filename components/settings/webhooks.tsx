"use client";
import { useQuery } from "@tanstack/react-query";
import { Copy, Webhook } from "lucide-react";
import { useSyncExternalStore, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { NoProjects } from "@/components/launch/no-projects";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { copyText } from "@/components/ui/copy";
import { Empty } from "@/components/ui/empty";
import { Prose } from "@/components/ui/prose";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import { SOURCE } from "@/lib/model/component-commits";
import type { ForgeInfo, InboxItem } from "@/lib/model/forge";
import { forgeWords } from "@/lib/model/forge-words";
import { enumerate } from "@/lib/model/text";
import { FactList } from "./facts";
import { Trouble } from "./trouble";

const updates: Record<ForgeInfo["deployOn"], string> = {
  push: "On every push",
  pipeline: "Once a commit’s pipeline has succeeded",
  manual: "By hand",
};

const example = `forge:
  type: gitlab   # or github, gitea
  webhookSecretEnv: SHOP_WEBHOOK_SECRET
  tokenEnv: SHOP_TOKEN`;

function Address({ webhook }: { webhook: string }): ReactNode {
  const origin = useSyncExternalStore(
    () => () => undefined,
    () => location.origin,
    () => "",
  );
  const address = webhook.startsWith("/") ? origin + webhook : webhook;
  return (
    <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
      <code className="text-xs">{address}</code>
      <Button icon={Copy} onClick={() => void copyText(address, "the webhook’s address")}>
        Copy
      </Button>
      {/^https?:\/\/(localhost|127\.|\[::1\])/.test(address) && (
        <span className="basis-full text-xs text-muted">
          <Prose>Only this machine can reach it. Set `OFFSHOOT_URL` to the server’s public address.</Prose>
        </span>
      )}
    </span>
  );
}

function ForgeCard({ forge, last }: { forge: ForgeInfo; last: InboxItem | undefined }): ReactNode {
  const { project, type, webhook, hasToken, launch, label, deployOn } = forge;
  const { name, noun, fields } = forgeWords[type];
  const components = useOverview().projects.find((each) => each.name === project)?.components ?? [];
  const repositories = [...new Set([SOURCE, ...components.map(({ repository }) => repository)])];
  const several = repositories.length > 1 && { Repositories: `Add it to each of ${enumerate(repositories, 12)}` };
  const heard = last ? (
    <span>
      Last delivery <RelativeTime time={last.time} />
    </span>
  ) : (
    "No recent delivery"
  );
  const none = type === "git" ? "None." : "None until `forge.webhookSecretEnv` is set.";
  return (
    <Section title={`${project} on ${name}`} aside={webhook !== null && heard}>
      <div className="grid max-lg:divide-y lg:grid-cols-[3fr_2fr] lg:divide-x">
        <FactList
          facts={
            webhook === null
              ? { Webhook: `${none} Offshoot compares with the repository on a timer.` }
              : { Address: <Address webhook={webhook} />, ...several, ...fields }
          }
        />
        <FactList
          facts={{
            Launches: launch === "manual" ? "By hand" : `Every ${noun}${label ? ` with the label “${label}”` : ""}`,
            Updates: updates[deployOn],
            ...(type !== "git" && {
              Reports: hasToken
                ? `One comment on each ${noun}, and a commit status`
                : "Nothing until `forge.tokenEnv` is set",
            }),
          }}
        />
      </div>
    </Section>
  );
}

export function WebhooksSection(): ReactNode {
  const { projects } = useOverview();
  const query = useQuery({ ...queries.inbox(offshoot), refetchInterval: 3000 });
  const apart = projects.filter(({ forge }) => !forge).map(({ name }) => name);
  return (
    <Loaded query={query} doing="Reading the projects…">
      {({ forges, items }) => (
        <>
          <Trouble forges={forges} />
          {forges.map((forge) => (
            <ForgeCard
              key={forge.project}
              forge={forge}
              last={items.find(
                ({ project, source, outcome }) =>
                  project === forge.project && source === "webhook" && outcome !== "refused",
              )}
            />
          ))}
          <div className="card empty:hidden">
            {projects.length === 0 && <NoProjects />}
            {apart.length > 0 && (
              <Empty icon={Webhook} title={`Connect ${enumerate(apart, 3)} to GitLab, GitHub or Gitea`}>
                <p>
                  <Prose>
                    Then a push updates an environment, and a merge removes it. Add this to the project in
                    `offshoot.yaml`, and start the server with those variables set:
                  </Prose>
                </p>
                <pre className="rounded-md border bg-canvas p-3 text-left text-xs leading-5 whitespace-pre-wrap text-ink">
                  {example}
                </pre>
              </Empty>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}
