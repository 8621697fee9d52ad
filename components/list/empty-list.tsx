"use client";
import { GitBranch, Plus, Search, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { useOverview, useOffline } from "@/components/data/live";
import { LaunchLink } from "@/components/launch/launch-link";
import { NoProjects } from "@/components/launch/no-projects";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/empty";
import { Prose } from "@/components/ui/prose";

interface Props {
  filtered: boolean;
  /** The one that is filtered by. */
  cluster: string | null;
  onClear: () => void;
}

export function EmptyList({ filtered, cluster, onClear }: Props): ReactNode {
  const { projects } = useOverview();
  if (useOffline({ cluster })) {
    return (
      <Empty icon={WifiOff} title="Waiting for the connection">
        <p>The environments appear here as soon as it is back.</p>
      </Empty>
    );
  }
  if (filtered) {
    return (
      <Empty
        icon={Search}
        title="No environment matches"
        actions={<Button onClick={onClear}>Clear the filters</Button>}
      >
        <p>Try fewer words, or another filter.</p>
      </Empty>
    );
  }
  if (projects.length === 0) return <NoProjects />;
  return (
    <Empty
      icon={GitBranch}
      title="No environments yet"
      actions={
        <LaunchLink look="primary">
          <Plus /> Launch a branch
        </LaunchLink>
      }
    >
      <p>
        <Prose>Launch a branch to give it one. To add a project, list it under `projects` in `offshoot.yaml`.</Prose>
      </p>
    </Empty>
  );
}
