"use client";
import { WifiOff } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useOutage, useOverview } from "@/components/data/live";
import { Callout } from "@/components/ui/callout";
import { Prose } from "@/components/ui/prose";
import { RelativeTime } from "@/components/ui/time";
import { enumerate } from "@/lib/model/text";

/** On every page, while some of several clusters cannot be read. */
export function OutageBanner(): ReactNode {
  const away = useOverview().clusters?.filter(({ connected }) => !connected) ?? [];
  if (away.length === 0) return null;
  const [the, its] = away.length > 1 ? ["The clusters", "Their"] : ["The cluster", "Its"];
  const state = away.some(({ message }) => message) ? "cannot be reached" : "has not answered yet";
  const isSeen = away.every(({ lastSeenAt }) => lastSeenAt);
  return (
    <div className="border-b border-warn/30 bg-warn-soft">
      <p className="page flex gap-2 py-2 wrap-anywhere">
        <WifiOff className="mt-[3px] text-warn" />
        <span>
          <strong className="font-medium">
            {the} {enumerate(away.map(({ name }) => name))} {away.length > 1 ? "cannot be reached" : state}.
          </strong>{" "}
          {its} environments {isSeen ? "are shown as last known" : "may be missing here"}.{" "}
          <Link href="/settings?tab=clusters" prefetch={false} className="link">
            See why
          </Link>
        </span>
      </p>
    </div>
  );
}

/** On the page of an environment whose cluster cannot be reached. */
export function OutageNotice({ environment }: { environment: { cluster?: string } }): ReactNode {
  const outage = useOutage(environment);
  if (!outage) return null;
  return (
    <Callout tone="warn">
      <p className="font-medium">
        Nothing can be changed until the cluster {outage.name} is back.
        {outage.lastSeenAt && (
          <span className="font-normal">
            {" "}
            It was last seen <RelativeTime time={outage.lastSeenAt} />.
          </span>
        )}
      </p>
      {outage.message && (
        <p>
          <Prose>{outage.message}</Prose>
        </p>
      )}
    </Callout>
  );
}
