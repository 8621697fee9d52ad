import { gateIn } from "@/lib/config/by-cluster";
import type { Settings } from "@/lib/config/config";
import type { Environment, EnvironmentState } from "@/lib/model/environment";
import { problem } from "@/lib/model/problem";
import type { RecordHead } from "@/lib/store/record";

/** Who can open an environment's address. Nothing is said without a gate, or of one that has no way in. */
export function accessOf(settings: Settings, { project, routes }: RecordHead, cluster?: string): Environment["access"] {
  if (!gateIn(settings, cluster) || (routes?.gated && routes.hosts.length === 0)) return undefined;
  if (settings.projects.find(({ name }) => name === project)?.access === "public") return "public";
  return routes?.gated ? "team" : "open";
}

const openWarning = problem({
  code: "not-gated",
  message: "Anybody who knows its address can open it, since not every way in asks the gate.",
  fix: "Redeploy it through the server. It stays open while it has an object of the project's allow.ungated, or keeps an old Ingress that was not pruned.",
});

export function withAccess(state: EnvironmentState, access: Environment["access"]): EnvironmentState {
  const warns = access === "open" && (state.status === "ready" || state.status === "failed");
  return { ...state, access, warnings: warns ? [openWarning, ...state.warnings] : state.warnings };
}
