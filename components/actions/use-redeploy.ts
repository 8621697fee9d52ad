import { useRefusal } from "@/components/access/use-rights";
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
