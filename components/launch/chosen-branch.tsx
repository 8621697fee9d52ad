"use client";
import { useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { environmentAddress, type LaunchSearch } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { ExternalLink, isWebAddress } from "@/components/ui/external-link";
import type { Pipeline } from "@/lib/model/forge";
import type { ProjectInfo } from "@/lib/model/project";
import { BranchSummary } from "./branch-summary";
import { footer, LaunchForm } from "./launch-form";
import { LaunchedMeanwhile } from "./launched-meanwhile";
import { Unread } from "./unread";
import { usePipeline } from "./use-pipeline";

function AlreadyLaunched({
  environment,
  refused,
  onSecond,
}: {
  environment: string;
  refused: boolean;
  onSecond: () => void;
}): ReactNode {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => link.current?.focus(), []);
  return (
    <div className={footer}>
      {refused ? (
        <div className="w-full">
          <LaunchedMeanwhile name={null} />
        </div>
      ) : (
        <p>This branch already has an environment.</p>
      )}
      <div className="ml-auto flex flex-wrap justify-end gap-2">
        <Button onClick={onSecond}>Launch another</Button>
        <Link ref={link} href={environmentAddress(environment)} className={buttonStyle("primary")}>
          Open its environment
        </Link>
      </div>
    </div>
  );
}

function BuildNote({ pipeline }: { pipeline: Pipeline | undefined }): ReactNode {
  if (pipeline?.state !== "building" && pipeline?.state !== "failed") return null;
  const failed = pipeline.state === "failed";
  return (
    <p role="status" className={`border-t px-4 py-2.5 ${failed ? "bg-warn-soft" : "bg-busy-soft"}`}>
      {failed
        ? "This commit’s build failed, so the app may not start, or may run older code."
        : "This commit is still being built. Launched now, the app waits for that, or runs older code."}{" "}
      {isWebAddress(pipeline.url) && (
        <ExternalLink href={pipeline.url} className="link">
          See the pipeline
        </ExternalLink>
      )}
    </p>
  );
}

interface Props {
  project: ProjectInfo;
  branch: string;
  given: LaunchSearch;
  onSecond: () => void;
  onChange: () => void;
}

export function ChosenBranch({ project, branch, given, onSecond, onChange }: Props): ReactNode {
  const query = useQuery({
    ...queries.branches(offshoot, project.name, branch),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const [refused, setRefused] = useState(false);
  function onExists(): Promise<unknown> {
    setRefused(true);
    return query.refetch();
  }
  const found = query.data?.items.find((each) => each.name === branch);
  const pipeline = usePipeline(project, found, true);
  const shown = { ...(found ?? { name: branch, commit: "" }), pipeline };
  return (
    <div className="card">
      <div className="flex items-center gap-2.5 px-4 py-3">
        <BranchSummary branch={shown} />
        <Button onClick={onChange}>Change</Button>
      </div>
      <Loaded query={query} doing="Looking up the branch…">
        {() =>
          found?.environment && given.name === null ? (
            <AlreadyLaunched environment={found.environment} refused={refused} onSecond={onSecond} />
          ) : (
            <>
              <Unread list={query.data} className="border-t" />
              {!found && !query.data?.unread && (
                <p role="status" className="border-t bg-warn-soft px-4 py-2.5">
                  {project.name} had no branch of this name a moment ago. Unless it has just been pushed, choose
                  another.
                </p>
              )}
              <BuildNote pipeline={pipeline} />
              <LaunchForm project={project} branch={shown} given={given} onExists={onExists} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}
