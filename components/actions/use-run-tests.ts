import { FlaskConical } from "lucide-react";
import { useRouter } from "next/navigation";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { announceError } from "@/components/problems/error-notice";
import type { MenuAction } from "@/components/ui/menu";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { sameEnvironment } from "./preconditions";
import { useDeployRefusal } from "./use-redeploy";

/** Run tests, for an environment that has test hooks. It leads to the Rollout tab, which shows them. */
export function useRunTests(environment: Environment | undefined): MenuAction[] {
  const router = useRouter();
  const fullTitle = useFullTitle();
  const denial = useDeployRefusal(environment, "test");
  if (!environment?.tests) return [];
  const { status, tests } = environment;
  const name = qualifiedName(environment);
  const busy = tests === "running" ? "Its tests are running." : undefined;
  const refusal = denial ?? (status === "ready" ? busy : "Tests run once it is ready.");
  const run = (): void =>
    void offshoot.start({ type: "test", name, request: { preconditions: sameEnvironment(environment) } }).then(
      () => router.push(environmentAddress(name)),
      (error) => announceError(`The tests of ${fullTitle(environment)} did not start`, error),
    );
  return [{ label: "Run tests", icon: FlaskConical, refusal, run }];
}
