import { useMutation } from "@tanstack/react-query";
import { Moon, Sunrise } from "lucide-react";
import { toast } from "sonner";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { announceError } from "@/components/problems/error-notice";
import type { MenuAction } from "@/components/ui/menu";
import type { Environment } from "@/lib/model/environment";
import { OffshootError } from "@/lib/model/error";
import { useDeployRefusal } from "./use-redeploy";

async function change(environment: Environment, title: string, type: "sleep" | "wake"): Promise<void> {
  try {
    const { problems, warnings } = await offshoot.run({ type, name: environment.name }, { wait: "applied" });
    const [first] = problems;
    if (first) throw new OffshootError({ class: "conflict", ...first });
    toast.success(type === "sleep" ? `${title} is asleep` : `Waking ${title}`, { description: warnings[0]?.message });
  } catch (error) {
    announceError(type === "sleep" ? `${title} was not put to sleep` : `${title} did not start`, error);
  }
}

/** Wake for one that sleeps, and Sleep for any other. */
export function useSleepAction(environment: Environment | undefined): MenuAction & { busy: boolean } {
  const type = environment?.sleep ? "wake" : "sleep";
  const refusal = useDeployRefusal(environment, type);
  const fullTitle = useFullTitle();
  const { mutate, isPending } = useMutation({
    mutationFn: (target: Environment) => change(target, fullTitle(target), type),
  });
  const look = type === "wake" ? { label: "Wake", icon: Sunrise } : { label: "Sleep", icon: Moon };
  return { ...look, refusal, busy: isPending, run: () => environment && mutate(environment) };
}
