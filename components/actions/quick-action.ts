import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { toast } from "sonner";
import { previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { announceError } from "@/components/problems/error-notice";
import { qualifiedName } from "@/lib/model/cluster-names";
import { conflictCodes, conflictOf, type Conflict } from "@/lib/model/conflict";
import type { Environment } from "@/lib/model/environment";
import { OffshootError } from "@/lib/model/error";
import { standingHold } from "@/lib/model/held";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";
import { asSeen, sameEnvironment } from "./preconditions";
import { needsPreview } from "./use-redeploy";

/** What is done with one click, unless the environment is held or has changed. */
export type QuickAction = { environment: Environment } & (
  { type: "redeploy" | "sleep" | "wake" } | { type: "restart"; workload: ObjectRef }
);

/** The address of the dialog that confirms one. */
export const confirmSearch = {
  confirm: parseAsStringLiteral(["redeploy", "sleep", "restart"]),
  of: parseAsString,
  restart: parseAsString,
  changed: parseAsStringLiteral(Object.keys(conflictCodes) as Conflict[]),
};

export const workloadKey = (workload: ObjectRef): string => `${workload.namespace}/${objectLabel(workload)}`;

/** Gives the function that does an action, on the condition that the environment is as given, and announces it. */
export function usePerform(): (action: QuickAction) => Promise<"done" | "previewed"> {
  const router = useRouter();
  const fullTitle = useFullTitle();
  return async (action) => {
    const { type, environment } = action;
    const name = qualifiedName(environment);
    const title = fullTitle(environment);
    const request = { preconditions: type === "wake" ? sameEnvironment(environment) : asSeen(environment) };
    if (type === "restart") {
      await offshoot.restart(name, { ...action.workload, ...request });
      toast.success(`Restart of ${objectLabel(action.workload)} started`);
    } else if (type === "redeploy") {
      try {
        await offshoot.start({ type, name, request });
      } catch (error) {
        if (!needsPreview(error)) throw error;
        router.push(previewAddress(name, { redeploy: true }));
        return "previewed";
      }
      toast.success(`Redeploy of ${title} started`);
    } else {
      const { problems, warnings } = await offshoot.run({ type, name, request }, { wait: "applied" });
      if (problems[0]) throw new OffshootError({ class: "conflict", ...problems[0] });
      const description = warnings[0]?.message;
      toast.success(type === "sleep" ? `${title} is asleep` : `Waking ${title}`, { description });
    }
    return "done";
  };
}

const failures = {
  redeploy: "was not redeployed",
  sleep: "was not put to sleep",
  wake: "did not start",
  restart: "was not restarted",
};

export function useQuickAction(): { run: (action: QuickAction) => void; busy: boolean } {
  const fullTitle = useFullTitle();
  const [, setSearch] = useQueryStates(confirmSearch, { history: "push" });
  /** False for a wake, which disturbs nobody. */
  function askFirst(action: QuickAction, changed: Conflict | null): boolean {
    if (action.type === "wake") return false;
    const restart = action.type === "restart" ? workloadKey(action.workload) : null;
    void setSearch({ confirm: action.type, of: qualifiedName(action.environment), restart, changed });
    return true;
  }
  const { mutate, isPending } = useMutation({
    mutationFn: usePerform(),
    onError(error, action) {
      const conflict = conflictOf(error);
      if (conflict && askFirst(action, conflict)) return;
      const subject = action.type === "restart" ? objectLabel(action.workload) : fullTitle(action.environment);
      announceError(`${subject} ${failures[action.type]}`, error);
    },
  });
  function run(action: QuickAction): void {
    if (!(standingHold(action.environment, Date.now()) && askFirst(action, null))) mutate(action);
  }
  return { run, busy: isPending };
}
