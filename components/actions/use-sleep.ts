import { Moon, Sunrise } from "lucide-react";
import type { MenuAction } from "@/components/ui/menu";
import type { Environment } from "@/lib/model/environment";
import { useQuickAction } from "./quick-action";
import { useDeployRefusal } from "./use-redeploy";

/** Wake for one that sleeps, and Sleep for any other. */
export function useSleepAction(environment: Environment | undefined): MenuAction & { busy: boolean } {
  const type = environment?.sleep ? "wake" : "sleep";
  const refusal = useDeployRefusal(environment, type);
  const { run, busy } = useQuickAction();
  const look = type === "wake" ? { label: "Wake", icon: Sunrise } : { label: "Sleep", icon: Moon };
  return { ...look, refusal, busy, run: () => environment && run({ type, environment }) };
}
