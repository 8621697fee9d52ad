import { localActor } from "@/lib/access/local-actor";
import type { Offshoot } from "@/lib/model/service";
import { directOffshoot } from "@/lib/service/offshoot";
import { openInstallation, type InstallationChoice } from "@/lib/service/installation";
import type { Invocation } from "./invocation";

/** Its connections stay open until the process ends, so that an interrupted operation can still release its lock. */
export async function connectDirectly(choice: InstallationChoice, invocation: Invocation): Promise<Offshoot> {
  const installation = await openInstallation(choice);
  invocation.beforeExit.push(() => installation.store.activity.flush());
  return directOffshoot(installation, localActor(), invocation.signal);
}
