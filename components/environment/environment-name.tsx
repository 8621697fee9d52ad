"use client";
import clsx from "clsx";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Name } from "@/components/ui/name";
import { fullTitleOf, qualifiersOf, titleOf, type Named } from "@/lib/model/names";

function useOnlyProject(): string | undefined {
  const { projects } = useOverview();
  return projects.length === 1 ? projects[0]?.name : undefined;
}

/** Activity keeps the cluster of an entry, also when offshoot.yaml has none any more. */
function usePlaced(): (environment: Named) => Named {
  const hasClusters = useOverview().clusters !== undefined;
  return (environment) => (hasClusters || !environment.cluster ? environment : { ...environment, cluster: undefined });
}

/** Names an environment in a sentence, a dialog's title or an accessible name, so that no two read the same. */
export function useFullTitle(): (environment: Named) => string {
  const onlyProject = useOnlyProject();
  const placed = usePlaced();
  return (environment) => fullTitleOf(placed(environment), onlyProject);
}

/** The same for a line of a list. Where the qualifiers do not fit beside the title, they go under it. */
export function EnvironmentName({ environment, className }: { environment: Named; className?: string }): ReactNode {
  const qualifiers = qualifiersOf(usePlaced()(environment), useOnlyProject());
  return (
    <span className="flex min-w-0 flex-wrap items-baseline gap-x-2 text-left">
      <Name className={clsx("max-w-full", className)}>{titleOf(environment)}</Name>{" "}
      {qualifiers.length > 0 && (
        <span className="text-xs font-normal text-muted wrap-anywhere">{qualifiers.join(" · ")}</span>
      )}
    </span>
  );
}
