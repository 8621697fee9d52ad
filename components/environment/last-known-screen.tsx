"use client";
import { GitCommitHorizontal } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { ActionsMenu } from "@/components/actions/environment-actions";
import { OpenLink } from "@/components/actions/open-link";
import { RedeployButton } from "@/components/actions/redeploy-button";
import { OutageNotice } from "@/components/clusters/outage";
import { useOutage } from "@/components/data/live";
import { buttonStyle } from "@/components/ui/button-style";
import { PageTitle } from "@/components/ui/page-title";
import { RelativeTime } from "@/components/ui/time";
import type { Environment } from "@/lib/model/environment";
import { titleOf } from "@/lib/model/names";
import { CommitSummary } from "./commit";
import { useFullTitle } from "./environment-name";
import { Heading } from "./heading";

/** The page of an environment whose cluster cannot be reached, from its row. It loads again when that is back. */
export function LastKnownScreen({ environment }: { environment: Environment }): ReactNode {
  const { managed, owner, deployedAt, cause, commitMessage } = environment;
  const router = useRouter();
  const isBack = !useOutage(environment);
  useEffect(() => void (isBack && router.refresh()), [isBack, router]);
  const actions = (
    <>
      <OpenLink environment={environment} className={buttonStyle()} />
      {managed && <RedeployButton environment={environment} look="normal" />}
      <ActionsMenu environment={environment} look="normal" />
    </>
  );
  return (
    <div className="space-y-4">
      <PageTitle title={useFullTitle()(environment)} />
      <Heading environment={environment} title={titleOf(environment)} actions={actions}>
        {managed && (
          <p className="flex items-center gap-2 text-muted">
            <GitCommitHorizontal />
            <span className="flex shrink-0">
              <CommitSummary environment={environment} />
            </span>
            <span className="truncate text-ink">{commitMessage}</span>
          </p>
        )}
        <p className="text-muted wrap-anywhere">
          Deployed <RelativeTime time={deployedAt} />
          {owner && ` · Owner ${owner}`}
          {cause && ` · ${cause}`}
        </p>
      </Heading>
      <OutageNotice environment={environment} />
    </div>
  );
}
