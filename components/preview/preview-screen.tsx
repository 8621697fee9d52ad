"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { useRouter } from "next/navigation";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { environmentAddress, launchAddress, previewSearch, type PreviewSearch } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useFullTitle } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { Breadcrumbs } from "@/components/ui/breadcrumbs";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { PageTitle } from "@/components/ui/page-title";
import { Tag } from "@/components/ui/tag";
import type { Subject } from "@/lib/model/access";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { awaitsConsent, type Plan } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit, shorten } from "@/lib/model/text";
import { ActionTag, byAction } from "./action-tag";
import { ApplyBar } from "./apply-bar";
import { PlanView } from "./plan-view";
import { applyRequest, lostSecrets, previewRequest } from "./request";

function headline(search: PreviewSearch, plan: Plan | undefined): string {
  if (search.resetDrift) return "Reset what was changed by hand";
  if (search.revision !== null) return `Roll back to revision ${search.revision}`;
  if (!plan) return "Preview";
  const { launch, branch, environment, commit, previousCommit } = plan;
  if (launch) return `Launch ${shorten(branch ?? environment)}${search.name ? ` as ${search.name}` : ""}`;
  if (commit && previousCommit && commit !== previousCommit)
    return `Deploy ${shortCommit(commit)} over ${shortCommit(previousCommit)}`;
  if (search.set.length + search.secret.length + search.label.length > 0) return "Change the settings";
  return `${search.redeploy ? "Redeploy" : "Deploy"} ${commit ? shortCommit(commit) : environment}${search.redeploy ? "" : " again"}`;
}

/** Without an environment, it is the preview of a launch. */
export function PreviewScreen({
  environment,
}: {
  environment?: Pick<EnvironmentDetail, "name" | "branch" | "ownName" | "request" | "uploaded"> & Subject;
}): ReactNode {
  const router = useRouter();
  const client = useQueryClient();
  const [search] = useQueryStates(previewSearch);
  const request = previewRequest(environment?.name, search);
  const queryKey = ["plan", request];
  // A plan never changes under its reader: only asking, or a refusal, brings another.
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) => offshoot.plan(request, signal),
    gcTime: 0,
    staleTime: Infinity,
  });
  const plan = query.data;
  const apply = useMutation({
    mutationFn: (exact: DeployRequest) => offshoot.start({ type: "deploy", request: exact }),
    onSuccess: (operation) => router.replace(environmentAddress(operation.environment)),
    onError: (error) => {
      client.setQueryData(queryKey, toOffshootError(error).plan);
      scrollTo({ top: 0 });
    },
  });

  const changesSettings = search.set.length + search.secret.length + search.label.length > 0 || search.resetDrift;
  const replaces = plan?.changes.some(awaitsConsent);
  const permission = changesSettings
    ? "change"
    : search.revision !== null
      ? "rollback"
      : replaces
        ? "replace"
        : "redeploy";
  const denial = useDenial(environment ? permission : "launch", environment ?? { project: search.project });

  const title = headline(search, plan);
  const fullTitle = useFullTitle();

  const lost = lostSecrets(search);
  const back = environment ? environmentAddress(environment.name) : launchAddress(search);
  const failure = apply.error ?? (plan && query.error);
  const settings = [...search.set, ...search.secret, ...search.label];

  return (
    <div className="space-y-3">
      <PageTitle title={`Preview of ${environment ? fullTitle(environment) : search.branch}`} />
      <div className="pb-1">
        <Breadcrumbs parent={{ label: environment ? fullTitle(environment) : "Launch", href: back }} here="Preview" />
        <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
          <h1 className="min-w-0 text-xl leading-8 font-semibold tracking-tight wrap-anywhere">{title}</h1>
          <p className="flex flex-wrap gap-1.5">
            {byAction(plan?.changes ?? []).map(({ action, changes }) => (
              <ActionTag key={action} action={action} amount={changes.length} />
            ))}
          </p>
          {plan && (
            <Button
              icon={RotateCw}
              busy={query.isFetching}
              className="ml-auto"
              onClick={() => {
                apply.reset();
                void query.refetch();
              }}
            >
              <span className="max-sm:sr-only">Plan again</span>
            </Button>
          )}
        </div>
        {settings.length > 0 && (
          <p className="mt-2 flex flex-wrap gap-1.5 text-muted">
            With
            {settings.map((setting, index) => (
              <Tag key={index} className="max-w-full truncate font-mono font-normal">
                {setting}
              </Tag>
            ))}
          </p>
        )}
      </div>

      {failure &&
        (toOffshootError(failure).plan ? (
          <Callout tone="busy" role="alert">
            <p className="font-medium">The plan changed while you were reading it, so nothing was applied.</p>
            <p>This is the new one. Review it, then apply it.</p>
          </Callout>
        ) : (
          <ErrorNotice error={failure} />
        ))}
      {lost.length > 0 && plan && (
        <Callout tone="warn">
          <p>Secret values are not kept in a page’s address. Cancel, and enter {enumerate(lost)} again.</p>
        </Callout>
      )}

      {plan ? (
        <div key={plan.digest} className="space-y-3">
          <PlanView plan={plan} />
          <ApplyBar
            plan={plan}
            label={plan.launch ? "Launch" : "Apply these changes"}
            refusal={denial ?? (lost.length > 0 ? "A secret value is missing." : undefined)}
            busy={apply.isPending || apply.isSuccess}
            back={back}
            onApply={(consents) => apply.mutate(applyRequest(request, plan, consents, environment?.uploaded ?? false))}
          />
        </div>
      ) : (
        <div className="card">
          <Loaded query={query} doing="Working out what would change…">
            {() => null}
          </Loaded>
        </div>
      )}
    </div>
  );
}
