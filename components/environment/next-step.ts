import { allComponents } from "@/lib/model/component-commits";
import { isOutdated } from "@/lib/model/component-words";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { usePageSearch } from "./use-page-search";

/**
 * The one button that stands out on an environment's page. `problem` is the first problem's. There is none where a
 * pending deploy or the form in Settings has its own.
 */
export function useNextStep(environment: EnvironmentDetail): "open" | "redeploy" | "problem" | undefined {
  const { status, sleep, pending, commit, latestCommit } = environment;
  if (usePageSearch().search.tab === "settings") return undefined;
  if (status === "ready" || sleep) return "open";
  if (status !== "failed" || pending) return undefined;
  const hasNewer = (latestCommit !== null && latestCommit !== commit) || allComponents(environment).some(isOutdated);
  return hasNewer ? "redeploy" : "problem";
}
