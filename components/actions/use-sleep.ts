import { useMutation } from "@tanstack/react-query";
import { Moon, Sunrise } from "lucide-react";
import { toast } from "sonner";
import { offshoot } from "@/components/data/client";
import { announceError } from "@/components/problems/error-notice";
import type { MenuAction } from "@/components/ui/menu";
import type { Environment } from "@/lib/model/environment";
import { OffshootError } from "@/lib/model/error";
import { titleOf } from "@/lib/model/names";
import { shorten } from "@/lib/model/text";
import { useDeployRefusal } from "./use-redeploy";

async function change(environment: Environment, type: "sleep" | "wake"): Promise<void> {
  const title = shorten(titleOf(environment));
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
  const { mutate, isPending } = useMutation({ mutationFn: (target: Environment) => change(target, type) });
  const look = type === "wake" ? { label: "Wake", icon: Sunrise } : { label: "Sleep", icon: Moon };
  return { ...look, refusal, busy: isPending, run: () => environment && mutate(environment) };
}
