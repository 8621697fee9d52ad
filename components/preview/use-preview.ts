import {
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { environmentAddress, type PreviewSearch } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { dropDraft, launchDraftKey, readDraft, restoreDraft, settingsDraftKey } from "@/components/launch/draft";
import { editedLabels } from "@/components/launch/label-fields";
import { notifyWhenEnded } from "@/components/launch/notifications";
import { qualifiedName } from "@/lib/model/cluster-names";
import { conflictOf } from "@/lib/model/conflict";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Plan } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";
import { changesSettings, lostSecrets, previewRequest, readPairs } from "./request";

interface Preview {
  /** The environment that the plan was made for. Absent for a launch. */
  seen?: EnvironmentDetail;
  request: DeployRequest;
  /** Absent if the environment has been torn down. */
  plan?: Plan;
}

interface Previewing {
  query: UseQueryResult<Preview>;
  apply: UseMutationResult<Operation, Error, DeployRequest>;
  /** The secret parameters whose values a reload has lost. */
  lost: string[];
}

export type Previewed = Pick<EnvironmentDetail, "name" | "cluster" | "id" | "labels">;

/** A plan never changes under its reader: only asking, or a refusal, brings another. */
export function usePreview(environment: Previewed | undefined, search: PreviewSearch): Previewing {
  const router = useRouter();
  const client = useQueryClient();
  const draftKey = environment ? settingsDraftKey(environment) : launchDraftKey(search.project, search.branch);
  const name = environment && qualifiedName(environment);
  const queryKey = ["plan", name, search, draftKey];
  const query = useQuery({
    queryKey,
    async queryFn({ signal }): Promise<Preview> {
      const seen = name === undefined ? undefined : await offshoot.status(name);
      const request = previewRequest(seen, search, readDraft(draftKey));
      const isGone = seen?.status === "deleted" || seen?.status === "deleting";
      return { seen, request, plan: isGone ? undefined : await offshoot.plan(request, signal) };
    },
    gcTime: 0,
    staleTime: Infinity,
  });
  const apply = useMutation({
    mutationFn: (exact: DeployRequest) => offshoot.start({ type: "deploy", request: exact }),
    onSuccess(operation) {
      const deployed = qualifiedName({ name: operation.environment, cluster: query.data?.plan?.cluster });
      if (readDraft(draftKey).notify) notifyWhenEnded(deployed);
      if (!environment || changesSettings(search)) dropDraft(draftKey);
      router.replace(environmentAddress(deployed));
    },
    async onError(error) {
      const { plan } = toOffshootError(error);
      if (plan) client.setQueryData<Preview>(queryKey, (preview) => preview && { ...preview, plan });
      else if (environment && conflictOf(error)) await query.refetch();
      scrollTo({ top: 0 });
    },
  });
  useEffect(() => {
    if (!environment || !changesSettings(search)) return;
    const labels = editedLabels(environment.labels, readPairs(search.label));
    restoreDraft(draftKey, { parameters: readPairs(search.set), labels, components: readPairs(search.component) });
  }, [environment, search, draftKey]);
  return { query, apply, lost: apply.isSuccess ? [] : lostSecrets(search, readDraft(draftKey)) };
}
