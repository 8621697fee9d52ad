"use client";
import { Play } from "lucide-react";
import { useState, type ReactNode } from "react";
import { ActionDialog, WithEnvironment } from "@/components/actions/action-dialog";
import { HoldNotice } from "@/components/actions/notices";
import { asSeen } from "@/components/actions/preconditions";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import { isWriting } from "@/lib/model/writing";
import type { ObjectNode } from "./object-tree";
import { usePageSearch } from "./use-page-search";

function whyNotNow({ status, operations: [newest] }: EnvironmentDetail): string | undefined {
  if (status === "sleeping") return "Wake it first.";
  if (newest && isWriting(newest)) return `Wait for the ${newest.type} that is under way.`;
  return status === "ready" || status === "failed" ? undefined : "Wait until the deploy has ended.";
}

/** For the row of a Job or a CronJob. It leads to the Rollout tab, which shows the run. */
export function RunAgainButton({ environment, node }: { environment: EnvironmentDetail; node: ObjectNode }): ReactNode {
  const { open } = usePageSearch();
  const { simulated } = useOverview();
  const [asks, setAsks] = useState(false);
  const refusal = useDeployRefusal(environment, "run") ?? whyNotNow(environment);
  const { ref, relation } = node;
  const isDeployed = environment.managed && (relation === "owned" || relation === "adopted");
  if (!isDeployed || !/^(Cron)?Job$/.test(ref.kind)) return null;
  const workload = objectLabel(ref);
  const onClose = (): void => setAsks(false);
  async function submit(seen: EnvironmentDetail): Promise<void> {
    await offshoot.start({
      type: "run",
      name: qualifiedName(seen),
      request: { workload, preconditions: asSeen(seen) },
    });
    open({ tab: "rollout" });
  }
  return (
    <>
      <Button
        look="quiet"
        icon={Play}
        refusal={refusal}
        aria-label={`Run again: ${workload}`}
        onClick={() => setAsks(true)}
      >
        <span className="max-sm:sr-only">Run again</span>
      </Button>
      {asks && (
        <WithEnvironment name={qualifiedName(environment)} onClose={onClose}>
          {(seen) => (
            <ActionDialog
              environment={seen}
              title={`Run ${workload} again?`}
              verb="Run"
              submit={() => submit(seen)}
              onClose={onClose}
            >
              <HoldNotice environment={seen} />
              <p className="text-muted">
                It runs once, as revision {seen.revision} has it, on the data that is there now.
                {simulated && " The demo’s pods are simulated, so no command really runs."}
              </p>
            </ActionDialog>
          )}
        </WithEnvironment>
      )}
    </>
  );
}
