import type { Settings } from "@/lib/config/config";
import type { Environment } from "@/lib/model/environment";
import type { RecordHead } from "@/lib/store/record";

/** Who can open an environment's address. Nothing is said without a gate, or of one that has no way in. */
export function accessOf({ gate, projects }: Settings, { project, routes }: RecordHead): Environment["access"] {
  if (!gate || (routes?.gated && routes.hosts.length === 0)) return undefined;
  if (projects.find(({ name }) => name === project)?.access === "public") return "public";
  return routes?.gated ? "team" : "open";
}
