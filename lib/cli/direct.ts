import { localActor } from "@/lib/access/local-actor";
import type { Offshoot } from "@/lib/model/service";
import { directOffshoot } from "@/lib/server/direct";
import { openInstallation, type InstallationChoice } from "@/lib/server/installation";

/** Its connections stay open until the process ends, so that an interrupted operation can still release its lock. */
export async function connectDirectly(choice: InstallationChoice, signal: AbortSignal): Promise<Offshoot> {
  return directOffshoot(await openInstallation(choice), localActor(), signal);
}
