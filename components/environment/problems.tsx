"use client";
import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import type { EnvironmentDetail } from "@/lib/model/environment";
import type { Problem } from "@/lib/model/problem";
import { capitalise } from "@/lib/model/text";
import { usePageSearch } from "./use-page-search";

/** An environment's problems or warnings, each with the way to the log that it is about. */
export function Problems({
  environment,
  of,
}: {
  environment: EnvironmentDetail;
  of: "problems" | "warnings";
}): ReactNode {
  const { pods } = environment;
  const { open } = usePageSearch();

  function logsButton({ pod, object, container }: Problem): ReactNode {
    const workload = pods.find((each) => each.workload === object)?.workload;
    const source = pods.some((each) => each.name === pod) ? { pod, container } : workload ? { workload } : undefined;
    return (
      source && (
        <Button look="quiet" icon={ScrollText} onClick={() => open({ tab: "logs", ...source })}>
          Logs
        </Button>
      )
    );
  }

  const tone = of === "problems" ? "bad" : "warn";
  return <ProblemList label={capitalise(of)} tone={tone} problems={environment[of]} actionFor={logsButton} />;
}
