"use client";
import { ArrowUpRight, FileDiff, GitCommitHorizontal, GitPullRequest } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { CancelButton } from "@/components/actions/cancel-button";
import { ActionsMenu } from "@/components/actions/environment-actions";
import { OpenLink } from "@/components/actions/open-link";
import { RedeployButton } from "@/components/actions/redeploy-button";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { previewAddress } from "@/components/data/addresses";
import { RequestLink } from "@/components/forge/request-link";
import { LifetimeFact } from "@/components/lifetime/lifetime-notice";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { isWebAddress } from "@/components/ui/external-link";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName, uniqueName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { goPath } from "@/lib/model/go";
import { titleOf } from "@/lib/model/names";
import { AccessTag } from "./access-tag";
import { CommitSummary } from "./commit";
import { CostFact } from "./cost-fact";
import { Heading } from "./heading";
import { useNextStep } from "./next-step";

export function Header({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { request, status, commitMessage, owner, labels, links, deployedAt } = environment;
  const name = qualifiedName(environment);
  const router = useRouter();
  const refusal = useDeployRefusal(environment);
  const next = useNextStep(environment);
  const reachable = status !== "deleting";
  const addresses = reachable ? Object.entries(links).filter(([, address]) => isWebAddress(address)) : [];
  const actions = (
    <>
      {reachable && (
        <OpenLink environment={environment} className={buttonStyle(next === "open" ? "primary" : "normal")} />
      )}
      {addresses.map(([label]) => (
        <a
          key={label}
          href={goPath(uniqueName(environment), label)}
          target="_blank"
          rel="noreferrer"
          className={`${buttonStyle()} max-sm:order-last`}
        >
          <span className="max-w-48 truncate">{label}</span> <ArrowUpRight className="text-muted" />
        </a>
      ))}
      <Button icon={FileDiff} refusal={refusal} onClick={() => router.push(previewAddress(name))}>
        <span>
          Preview<span className="max-sm:sr-only"> changes</span>
        </span>
      </Button>
      <CancelButton environment={environment} />
      <RedeployButton environment={environment} look={next === "redeploy" ? "primary" : "normal"} />
      <ActionsMenu environment={environment} look="normal" />
    </>
  );
  return (
    <Heading
      environment={environment}
      title={titleOf(environment)}
      tag={
        reachable && (
          <>
            {environment.tests === "failed" && status === "ready" && <Tag tone="bad">Tests failed</Tag>}
            <AccessTag access={environment.access} />
          </>
        )
      }
      actions={actions}
    >
      {request && (
        <p className="flex items-center gap-2 text-muted">
          <GitPullRequest />
          <RequestLink request={request} titled />
        </p>
      )}
      {!environment.components && (
        <p className="flex items-center gap-2 text-muted">
          <GitCommitHorizontal />
          <span className="flex shrink-0">
            <CommitSummary environment={environment} />
          </span>
          <span className="truncate text-ink">{commitMessage}</span>
        </p>
      )}
      <p className="flex flex-wrap items-center gap-x-1.5 text-muted">
        <span className="mr-1.5 leading-6 wrap-anywhere">
          Deployed <RelativeTime time={deployedAt} />
          {environment.openedAt && (
            <>
              {" "}
              · Opened <RelativeTime time={environment.openedAt} />
            </>
          )}{" "}
          · Owner {owner}
          {reachable && <LifetimeFact environment={environment} />}
          <CostFact cost={environment.monthlyCost} />
        </span>
        {Object.entries(labels).map(([key, value]) => (
          <Link
            key={key}
            href={`/?q=${encodeURIComponent(`${key}=${value}`)}`}
            prefetch={false}
            className="group flex h-6 max-w-full items-center text-xs"
          >
            <span className="truncate rounded-full border px-1.5 group-hover:border-control group-hover:text-ink">
              {key}={value}
            </span>
          </Link>
        ))}
      </p>
    </Heading>
  );
}
