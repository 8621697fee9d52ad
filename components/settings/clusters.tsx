"use client";
import { CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Prose } from "@/components/ui/prose";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { ClusterState } from "@/lib/model/stream";
import { enumerate } from "@/lib/model/text";

function ClusterRow({ cluster: { name, connected, message, fix, lastSeenAt } }: { cluster: ClusterState }): ReactNode {
  const projects = useOverview().projects.filter(({ clusters = [DEFAULT_CLUSTER] }) => clusters.includes(name));
  const [Icon, colour, state] = connected
    ? [CircleCheck, "text-good", "Connected"]
    : message
      ? [CircleX, "text-bad", "Cannot be reached"]
      : [LoaderCircle, "animate-spin text-busy", "Being read"];
  return (
    <li className="grid items-start gap-x-5 gap-y-1 px-4 py-2.5 wrap-anywhere md:grid-cols-[12rem_minmax(0,1fr)_auto]">
      <h3 className="font-medium">{name}</h3>
      <div className="space-y-1">
        <p className="flex gap-1.5">
          <Icon className={`mt-[3px] ${colour}`} />
          <span>
            {state}
            {!connected && lastSeenAt && (
              <span className="text-muted">
                {" "}
                · last seen <RelativeTime time={lastSeenAt} />
              </span>
            )}
          </span>
        </p>
        {message && (
          <p>
            <Prose>{[message, fix].filter(Boolean).join(" ")}</Prose>
          </p>
        )}
        <p className="text-muted">
          {projects.length > 0
            ? `Used by ${enumerate(projects.map((each) => each.name))}.`
            : "No project launches here."}
          {name === DEFAULT_CLUSTER && " It keeps tokens, sessions and activity."}
        </p>
      </div>
      <Link href={`/?${new URLSearchParams({ cluster: name })}`} prefetch={false} className="link w-fit leading-6">
        Environments<span className="sr-only"> in {name}</span>
      </Link>
    </li>
  );
}

export function ClustersSection(): ReactNode {
  return (
    <Section title="Clusters">
      <ul className="divide-y">
        {useOverview().clusters?.map((cluster) => (
          <ClusterRow key={cluster.name} cluster={cluster} />
        ))}
      </ul>
    </Section>
  );
}
