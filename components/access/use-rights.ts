import { useOffline, useOverview } from "@/components/data/live";
import { whyNot, whyNowhere, type Permission, type Subject } from "@/lib/model/access";
import { originOf } from "@/lib/model/names";

/** Why the caller's role does not allow this, if it does not. With no subject, any one project will do. */
export function useDenial(permission: Permission, subject?: Subject): string | undefined {
  const { rights } = useOverview();
  return subject ? whyNot(rights, permission, subject) : whyNowhere(rights, permission);
}

/** The same, or else that the connection is lost. */
export function useRefusal(permission: Permission, subject?: Subject & { cluster?: string }): string | undefined {
  const offline = useOffline(subject);
  return useDenial(permission, subject) ?? offline;
}

export function useTeardownRefusal(
  environment: (Subject & { name: string; cluster?: string }) | undefined,
): string | undefined {
  return useRefusal(originOf(environment?.name ?? "") === "managed" ? "teardown" : "cleanUp", environment);
}
