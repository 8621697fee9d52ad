"use client";
import { ArrowUpRight, FileDiff, GitCommitHorizontal, GitPullRequest } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { ActionsMenu } from "@/components/actions/environment-actions";
import { OpenLink } from "@/components/actions/open-link";
import { RedeployButton } from "@/components/actions/redeploy-button";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { previewAddress } from "@/components/data/addresses";
import { branchTitle, RequestLink } from "@/components/forge/request-link";
import { LifetimeFact } from "@/components/lifetime/lifetime-notice";
import { Breadcrumbs } from "@/components/ui/breadcrumbs";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { ExternalLink, isWebAddress } from "@/components/ui/external-link";
import { StatusLabel } from "@/components/ui/status";
import { RelativeTime } from "@/components/ui/time";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { Commit } from "./commit";

export function Header({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { name, branch, project, status, commitMessage, owner, labels, links, deployedAt } = environment;
  const { request } = environment;
  const router = useRouter();
  const refusal = useDeployRefusal(environment);
  const reachable = status !== "deleting";
  const addresses = reachable ? Object.entries(links).filter(([, address]) => isWebAddress(address)) : [];
  return (
    <div>
      <Breadcrumbs
        parent={project ? { label: project, href: `/?project=${encodeURIComponent(project)}` } : undefined}
        here={name}
      />
      <div className="flex flex-wrap items-start justify-between gap-x-8 gap-y-3">
        <div className="min-w-0 flex-1 basis-96">
          <div className="flex flex-wrap items-center gap-x-3">
            <h1 className="min-w-0 text-xl leading-8 font-semibold tracking-tight wrap-anywhere">
              {branchTitle(branch ?? name, request)}
            </h1>
            <span
              role="status"
              aria-label="Status"
              className="flex h-6 items-center rounded-full border bg-surface pr-2.5 pl-1.5 font-medium"
            >
              <StatusLabel status={status} />
            </span>
          </div>
          {request && (
            <p className="mt-1 flex items-center gap-2 text-muted">
              <GitPullRequest />
              <RequestLink request={request} titled />
            </p>
          )}
          <p className="mt-1 flex items-center gap-2 text-muted">
            <GitCommitHorizontal />
            <span className="flex shrink-0">
              <Commit environment={environment} />
            </span>
            <span className="truncate text-ink">{commitMessage}</span>
          </p>
          <p className="mt-1 flex flex-wrap items-center gap-x-1.5 text-muted">
            <span className="mr-1.5 leading-6 wrap-anywhere">
              Deployed <RelativeTime time={deployedAt} /> · Owner {owner}
              <LifetimeFact environment={environment} />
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
        </div>
        <div className="flex max-w-full flex-wrap gap-1.5 sm:gap-2">
          {reachable && (
            <OpenLink environment={environment} className={buttonStyle(status === "ready" ? "primary" : "normal")} />
          )}
          {addresses.map(([label, address]) => (
            <ExternalLink key={label} href={address} className={`${buttonStyle()} max-sm:order-last`}>
              <span className="max-w-48 truncate">{label}</span> <ArrowUpRight className="text-muted" />
            </ExternalLink>
          ))}
          <Button icon={FileDiff} refusal={refusal} onClick={() => router.push(previewAddress(name))}>
            <span>
              Preview<span className="max-sm:sr-only"> changes</span>
            </span>
          </Button>
          <RedeployButton environment={environment} look="normal" />
          <ActionsMenu environment={environment} look="normal" />
        </div>
      </div>
    </div>
  );
}
