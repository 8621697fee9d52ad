import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { toast } from "sonner";
import { useRefusal } from "@/components/access/use-rights";
import { previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { announceError } from "@/components/problems/error-notice";
import type { Permission } from "@/lib/model/access";
import type { Environment } from "@/lib/model/environment";
import { isOffshootError } from "@/lib/model/error";

/** Whether a deploy was refused for something that its preview shows. */
export function needsPreview(error: unknown): boolean {
  return isOffshootError(error) && ["consent-needed", "approval-needed", "blocked"].includes(error.code);
}

/** Why an environment cannot be deployed now, if that is so. */
export function useDeployRefusal(
  environment: Environment | undefined,
  permission: Permission = "redeploy",
): string | undefined {
  const refusal = useRefusal(permission, environment);
  if (environment?.status === "deleting") return "It is being torn down.";
  if (environment?.status === "deleted") return "It has been torn down.";
  if (environment?.managed === false) return "Another tool deploys this environment.";
  return refusal;
}

export function useRedeploy(): { redeploy: (environment: Environment) => void; busy: boolean } {
  const router = useRouter();
  const fullTitle = useFullTitle();
  const { mutate, isPending } = useMutation({
    mutationFn: ({ name }: Environment) => offshoot.start({ type: "redeploy", name }),
    onSuccess: (_operation, environment) => toast.success(`Redeploy of ${fullTitle(environment)} started`),
    onError: (error, environment) => {
      if (needsPreview(error)) router.push(previewAddress(environment.name, { redeploy: true }));
      else announceError(`${fullTitle(environment)} was not redeployed`, error);
    },
  });
  return { redeploy: mutate, busy: isPending };
}
