"use client";
import { ScrollText, Undo2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { previewAddress } from "@/components/data/addresses";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail, PodSummary } from "@/lib/model/environment";
import type { Problem } from "@/lib/model/problem";
import { capitalise } from "@/lib/model/text";
import { useNextStep } from "./next-step";
import { usePageSearch } from "./use-page-search";

/** A container that never started has no log to look at. */
function hasRun({ restarts, running = [], state }: PodSummary): boolean {
  return restarts > 0 || running.length > 0 || /(^|:)(Error|OOMKilled)$/.test(state);
}

/** An environment's problems or warnings, each with the way to its log, or to undo the edit that caused it. */
export function Problems({
  environment,
  of,
}: {
  environment: EnvironmentDetail;
  of: "problems" | "warnings";
}): ReactNode {
  const { pods } = environment;
  const { open, search } = usePageSearch();
  const router = useRouter();
  const refusal = useDeployRefusal(environment, "change");
  const first = useNextStep(environment) === "problem" ? environment.problems[0] : undefined;

  function actionFor(problem: Problem): ReactNode {
    const { code, pod, object, container, drift } = problem;
    if (drift) {
      const preview = previewAddress(qualifiedName(environment), { resetDrift: true });
      const look = problem === first ? "primary" : "quiet";
      return (
        <Button look={look} icon={Undo2} refusal={refusal} onClick={() => router.push(preview)}>
          Reset drift
        </Button>
      );
    }
    const workload = pods.find((each) => each.workload === object)?.workload;
    const named = pods.find((each) => each.name === pod);
    // Which workload gave a check its answer is not known.
    const source = named ? { pod, container } : workload ? { workload } : code === "check-failed" && {};
    const look =
      problem === first && (named ? hasRun(named) : !workload) && search.tab !== "logs" ? "primary" : "quiet";
    return (
      source && (
        <Button look={look} icon={ScrollText} onClick={() => open({ tab: "logs", ...source })}>
          Logs
        </Button>
      )
    );
  }

  const tone = of === "problems" ? "bad" : "warn";
  return <ProblemList label={capitalise(of)} tone={tone} problems={environment[of]} actionFor={actionFor} />;
}
