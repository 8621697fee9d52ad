"use client";
import { useQueryStates } from "nuqs";
import { useRef, type ReactNode } from "react";
import { useFullTitle } from "@/components/environment/environment-name";
import { useNow } from "@/components/ui/time";
import type { Conflict } from "@/lib/model/conflict";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { standingHold } from "@/lib/model/held";
import { objectLabel } from "@/lib/model/names";
import { ActionDialog, WithEnvironment } from "./action-dialog";
import { HoldNotice } from "./notices";
import { confirmSearch, usePerform, workloadKey, type QuickAction } from "./quick-action";
import { useDeployRefusal } from "./use-redeploy";

const words = {
  redeploy: { verb: "Redeploy", effect: "It gets its branch’s newest commit, and what has changed restarts." },
  sleep: { verb: "Sleep", effect: "The app stops until somebody wakes it. Its volumes stay." },
  restart: { verb: "Restart", effect: "Its pods are replaced, and lose what they hold in memory." },
};

interface Props {
  type: keyof typeof words;
  environment: EnvironmentDetail;
  restart: string | null;
  changed: Conflict | null;
  onClose: () => void;
}

function ConfirmDialog({ type, environment, restart, changed, onClose }: Props): ReactNode {
  const perform = usePerform();
  const title = useFullTitle()(environment);
  const refusal = useDeployRefusal(environment, type);
  const held = standingHold(environment, useNow());
  // Closing changes the address, which would call off the way to the preview.
  const leaving = useRef(false);
  const workload = environment.workloads.find((each) => workloadKey(each) === restart);
  const action: QuickAction | undefined =
    type === "restart" ? workload && { type, environment, workload } : { type, environment };
  const questions = {
    redeploy: `Redeploy ${title}?`,
    sleep: `Put ${title} to sleep?`,
    restart: `Restart ${workload ? objectLabel(workload) : "a workload"} of ${title}?`,
  };
  async function submit(): Promise<void> {
    leaving.current = action !== undefined && (await perform(action)) === "previewed";
  }
  return (
    <ActionDialog
      environment={environment}
      title={questions[type]}
      verb={`${words[type].verb}${held ? " anyway" : ""}`}
      submit={submit}
      conflict={changed}
      refusal={refusal ?? (action ? undefined : "It no longer runs this workload.")}
      onClose={() => leaving.current || onClose()}
    >
      <HoldNotice environment={environment} />
      <p className="text-muted">{words[type].effect}</p>
    </ActionDialog>
  );
}

/** Asks before a one-click action is done to an environment that is held, or that has just changed. */
export function ConfirmHost(): ReactNode {
  const [{ confirm: type, of: name, restart, changed }, setSearch] = useQueryStates(confirmSearch);
  const onClose = (): void => void setSearch(null);
  if (!type || !name) return null;
  return (
    <WithEnvironment key={name} name={name} onClose={onClose}>
      {(environment) => (
        <ConfirmDialog type={type} environment={environment} restart={restart} changed={changed} onClose={onClose} />
      )}
    </WithEnvironment>
  );
}
