"use client";
import { RotateCw } from "lucide-react";
import Link from "next/link";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { ConflictNotice } from "@/components/actions/notices";
import { environmentAddress, launchAddress, previewSearch, type PreviewSearch } from "@/components/data/addresses";
import { useFullTitle } from "@/components/environment/environment-name";
import { Gone } from "@/components/environment/gone";
import { LaunchedMeanwhile } from "@/components/launch/launched-meanwhile";
import { ResetHint } from "@/components/launch/reset-hint";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { Breadcrumbs } from "@/components/ui/breadcrumbs";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { PageTitle } from "@/components/ui/page-title";
import { Tag } from "@/components/ui/tag";
import type { Subject } from "@/lib/model/access";
import { qualifiedName } from "@/lib/model/cluster-names";
import { describeMoves } from "@/lib/model/component-words";
import { conflictOf } from "@/lib/model/conflict";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { awaitsConsent, type Plan } from "@/lib/model/plan";
import { enumerate, shortCommit, shorten } from "@/lib/model/text";
import { ActionTag, byAction } from "./action-tag";
import { ApplyBar } from "./apply-bar";
import { PlanView } from "./plan-view";
import { applyRequest, changesSettings, readPairs } from "./request";
import { usePreview, type Previewed } from "./use-preview";

function headline(search: PreviewSearch, plan: Plan | undefined): string {
  if (search.resetDrift) return "Reset what was changed by hand";
  if (search.revision !== null) return `Roll back to revision ${search.revision}`;
  if (!plan) return "Preview";
  const { launch, branch, environment, commit, previousCommit } = plan;
  if (launch)
    return `${plan.recovers ? "Recover" : "Launch"} ${shorten(branch ?? environment)}${search.name ? ` as ${search.name}` : ""}${plan.cluster ? ` in ${plan.cluster}` : ""}`;
  const moved = describeMoves(plan);
  if (moved) return `Deploy ${moved}`;
  if (commit && previousCommit && commit !== previousCommit)
    return `Deploy ${shortCommit(commit)} over ${shortCommit(previousCommit)}`;
  if (changesSettings(search)) return "Change the settings";
  const subject = plan.components ? "the same commits" : commit ? shortCommit(commit) : environment;
  return `${search.redeploy ? "Redeploy" : "Deploy"} ${subject}${search.redeploy ? "" : " again"}`;
}

/** Without an environment, it is the preview of a launch. */
export function PreviewScreen({
  environment,
}: {
  environment?: Pick<EnvironmentDetail, "name" | "branch" | "ownName" | "request"> & Previewed & Subject;
}): ReactNode {
  const [search] = useQueryStates(previewSearch);
  const { query, apply, lost } = usePreview(environment, search);
  const { seen, request, plan } = query.data ?? {};

  const isSettings = changesSettings(search);
  const replaces = plan?.changes.some(awaitsConsent);
  const permission =
    isSettings || search.resetDrift
      ? "change"
      : search.revision !== null
        ? "rollback"
        : replaces
          ? "replace"
          : "redeploy";
  const denial = useDenial(environment ? permission : "launch", environment ?? { project: search.project });

  const title = headline(search, plan);

  const back = environment
    ? environmentAddress(qualifiedName(environment), isSettings ? { tab: "settings" } : {})
    : launchAddress(search);
  const failure = apply.error ?? (plan && query.error);
  const refs = Object.entries(readPairs(search.component)).map(([name, ref]) => `${name}: ${ref || "automatic"}`);
  const settings = [...refs, ...search.set, ...search.secret, ...search.label];
  const conflict = conflictOf(apply.error);
  const exists = conflictOf(apply.error ?? query.error) === "exists";
  const fullTitle = useFullTitle();
  if (seen && !plan) {
    return (
      <div className="mx-auto max-w-lg">
        <PageTitle title={fullTitle(seen)} status={seen.status} />
        {conflict && <ConflictNotice conflict="gone" environment={seen} />}
        <Gone environment={seen} />
      </div>
    );
  }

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
          {plan && !exists && (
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

      {exists ? (
        <LaunchedMeanwhile name={search.name}>
          <Link href={back} className={`${buttonStyle()} mt-1.5`}>
            Back to the form
          </Link>
        </LaunchedMeanwhile>
      ) : conflict && seen && !query.error ? (
        <ConflictNotice conflict={conflict} environment={seen}>
          This is the plan for it as it is now. Review it, then apply it.
        </ConflictNotice>
      ) : (
        failure &&
        (toOffshootError(failure).plan ? (
          <Callout tone="busy" role="alert">
            <p className="font-medium">The plan changed while you were reading it, so nothing was applied.</p>
            <p>This is the new one. Review it, then apply it.</p>
          </Callout>
        ) : (
          <ErrorNotice error={failure} />
        ))
      )}
      {lost.length > 0 && plan && (
        <Callout tone="warn">
          <p>Secret values are not kept in a page’s address. Cancel, and enter {enumerate(lost)} again.</p>
        </Callout>
      )}

      {seen && <ResetHint environment={seen} changed={Object.keys(readPairs(search.set))} />}

      {exists ? null : plan && request ? (
        <div key={plan.digest} className="space-y-3">
          <PlanView plan={plan} />
          <ApplyBar
            plan={plan}
            label={plan.recovers ? "Recover" : plan.launch ? "Launch" : "Apply these changes"}
            refusal={denial ?? (lost.length > 0 ? "A secret value is missing." : undefined)}
            busy={apply.isPending || apply.isSuccess}
            back={back}
            onApply={(consents) => apply.mutate(applyRequest(request, plan, consents, seen?.uploaded ?? false))}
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
