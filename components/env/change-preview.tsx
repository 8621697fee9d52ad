"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useId, type ReactNode } from "react";
import { toast } from "sonner";
import { HoldNotice } from "@/components/actions/notices";
import { sameEnvironment } from "@/components/actions/preconditions";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { offshoot } from "@/components/data/client";
import { PlanView } from "@/components/preview/plan-view";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvChange } from "@/lib/model/env";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { awaitsConsent, type Plan } from "@/lib/model/plan";

interface Props {
  environment: EnvironmentDetail;
  change: EnvChange;
  onBack?: () => void;
  onClose: () => void;
}

/** Shows what one variable's change would do, and carries out that plan and no other. */
export function ChangePreview({ environment, change, onBack, onClose }: Props): ReactNode {
  const client = useQueryClient();
  const refusal = useDeployRefusal(environment, "change");
  const request = { name: qualifiedName(environment), env: [change], preconditions: sameEnvironment(environment) };
  const queryKey = ["env-plan", useId()];
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) => offshoot.plan(request, signal),
    gcTime: 0,
    staleTime: Infinity,
  });
  const plan = query.data;
  const waiting = plan?.changes.filter(awaitsConsent) ?? [];
  const verb = change.value === null ? "Remove" : "Set";
  const apply = useMutation({
    mutationFn: ({ digest }: Plan) =>
      offshoot.start({
        type: "deploy",
        request: { ...request, digest, options: { consents: waiting.map(objectLabel) } },
      }),
    onSuccess() {
      toast.success(`${change.value === null ? "Removing" : "Setting"} ${change.name}`);
      onClose();
    },
    onError(error) {
      const { plan: newer } = toOffshootError(error);
      if (newer) client.setQueryData(queryKey, newer);
    },
  });
  const unready = !plan
    ? "What would change is not known yet."
    : plan.blockers.length > 0
      ? "Something blocks it. See above."
      : undefined;
  return (
    <Dialog
      title={`${verb} ${change.name} ${change.value === null ? "from" : "on"} ${change.workload}?`}
      onClose={onClose}
      sticky
      height="h-96"
      footer={
        <>
          <Button onClick={onBack ?? onClose}>{onBack ? "Back" : "Cancel"}</Button>
          <Button
            look={waiting.length > 0 ? "danger" : "primary"}
            busy={apply.isPending}
            refusal={refusal ?? unready}
            onClick={() => plan && apply.mutate(plan)}
          >
            {[verb, ...new Set(waiting.map(({ action }) => action))].join(" and ")}
          </Button>
        </>
      }
    >
      {apply.error &&
        (toOffshootError(apply.error).code === "stale-plan" ? (
          <Callout tone="busy" role="alert">
            <p>The environment changed while you were looking, so nothing was done. This is what would change now.</p>
          </Callout>
        ) : (
          <ErrorNotice error={apply.error} />
        ))}
      <HoldNotice environment={environment} />
      <Loaded query={query} doing="Finding what would change…">
        {(shown) => <PlanView plan={shown} />}
      </Loaded>
    </Dialog>
  );
}
