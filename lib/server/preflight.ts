import type { Installation } from "@/lib/operations/context";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import { missingForRecords } from "@/lib/service/doctor/rights";

function cannotStart(cause: unknown): never {
  const error = toOffshootError(cause);
  if (error.class !== "unavailable") throw error;
  throw new OffshootError({
    class: error.class,
    code: error.code,
    message: `The server cannot start, because its records and its sessions' key are kept in the cluster. ${error.message}`,
    fix: process.env.KUBERNETES_SERVICE_HOST
      ? "Kubernetes starts the pod again by itself. If this lasts, check that the pod has its ServiceAccount's token, and that no NetworkPolicy keeps it from the API server."
      : `${error.fix} Then start the server again. Once it runs, it rides out an outage.`,
    cause,
  });
}

/** Fails at the start, and names every missing right, where a server would otherwise fail at its first deploy. */
export async function checkRights({ cluster, store: { namespace } }: Installation): Promise<void> {
  const lacking = await missingForRecords(cluster, namespace).catch(cannotStart);
  if (lacking) throw new OffshootError({ class: "forbidden", ...lacking });
}
