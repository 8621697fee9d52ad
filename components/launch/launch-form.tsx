"use client";
import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { needsPreview } from "@/components/actions/use-redeploy";
import { environmentAddress, previewAddress, type LaunchSearch } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline, useOverview } from "@/components/data/live";
import { Approval, unapproved } from "@/components/forge/approval";
import { RequestLink } from "@/components/forge/request-link";
import { lostSecrets, parameterSearch, readPairs, writePairs } from "@/components/preview/request";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { useHydrated } from "@/components/ui/time";
import { DEFAULT_CLUSTER, qualifiedName } from "@/lib/model/cluster-names";
import { conflictOf } from "@/lib/model/conflict";
import { Duration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import type { Branch, ParameterInfo, ProjectInfo } from "@/lib/model/project";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import { CloneField } from "./clone-field";
import { ClusterField } from "./cluster-field";
import { LaunchComponents } from "./component-fields";
import { dropDraft, launchDraftKey, typedParameters, useDraft, useDraftAcrossReload } from "./draft";
import { editedLabels, labelChanges, LabelFields, wantedLabels } from "./label-fields";
import { LaunchedMeanwhile } from "./launched-meanwhile";
import { LifetimeField } from "./lifetime-field";
import { NameField } from "./name-field";
import { NotifyChoice, notifyWhenEnded } from "./notifications";
import { ParameterField, secretNames } from "./parameter-fields";
import { useRefusedValues } from "./use-refused-values";

export const footer = "flex flex-wrap items-center justify-between gap-3 rounded-b-lg border-t bg-canvas px-4 py-3";

/** How long a launch waits for the image of a commit that is still being built. */
const BUILD_TIMEOUT = "1h";

/** An address may be older than the project's parameters, and never gives a secret one. */
function firstValues(parameters: ParameterInfo[], set: string[]): Record<string, string> {
  const given = new Map(Object.entries(readPairs(set)));
  return Object.fromEntries(
    parameters.flatMap(({ name, type, options, required, default: fallback }) => {
      const value = given.get(name);
      const fits = value !== undefined && type !== "secret" && (type !== "choice" || options?.includes(value));
      if (fits) return [[name, value]];
      // An unticked box is an answer.
      return type === "boolean" && required ? [[name, fallback ?? "false"]] : [];
    }),
  );
}

interface Props {
  project: ProjectInfo;
  branch: Branch;
  /** The form's first values, from the URL. */
  given: LaunchSearch;
  /** Called when the server says that the branch has its environment already. */
  onExists: () => Promise<unknown>;
}

export function LaunchForm({ project, branch, given, onExists }: Props): ReactNode {
  const router = useRouter();
  const draftKey = launchDraftKey(project.name, branch.name);
  const [draft, edit] = useDraft(draftKey);
  const clusters = useOverview().clusters ? (project.clusters ?? [DEFAULT_CLUSTER]) : [];
  const cluster = clusters.find((each) => each === (draft.cluster ?? given.cluster)) ?? clusters[0];
  const offline = useOffline({ cluster });
  const unable = useHydrated() ? offline : "The page is still loading.";
  const [approved, setApproved] = useState<string>();
  const [refusedName, setRefusedName] = useState<string>();
  const name = given.name === null ? undefined : (draft.name ?? given.name);
  const ttl = Duration.safeParse(draft.ttl === undefined ? given.ttl : draft.ttl).data;
  const labels = draft.labels ?? editedLabels(project.labels, readPairs(given.label));
  const components = Object.fromEntries(
    Object.entries({ ...readPairs(given.component), ...draft.components }).filter(
      ([key, ref]) => ref !== "" && project.components?.some((each) => each.name === key),
    ),
  );
  const fork = forkNumber(branch.name) !== undefined && branch.commit !== "";
  const parameters = project.parameters
    // One that went into a Secret is secret too, whatever the project declares.
    .map((each): ParameterInfo => (given.secret.includes(each.name) ? { ...each, type: "secret" } : each))
    // A fork may be given no secret, so none is demanded for it.
    .map((each) => (fork && each.type === "secret" ? { ...each, required: false } : each));
  const secrets = secretNames(parameters);
  useDraftAcrossReload(draftKey, edit, secrets);
  const first = firstValues(parameters, given.set);
  const values = { ...first, ...typedParameters(draft, secrets) };
  const [needed] = useState(() => lostSecrets(given, draft).filter((each) => secrets.includes(each)));
  const shown = ({ name: key, type, default: fallback }: ParameterInfo): string | null => {
    const typed = draft.parameters[key];
    return typed !== undefined ? typed : type === "secret" ? "" : (first[key] ?? fallback ?? "");
  };
  const firstMissing = parameters.find((each) => each.required && each.type !== "boolean" && !each.default);
  const target = {
    name,
    project: project.name,
    branch: branch.name,
    cluster,
    ttl,
    ...(fork && { commit: branch.commit }),
  };
  const request: DeployRequest = {
    ...target,
    parameters: values,
    ...(project.components && { components }),
    labels: labelChanges(project.labels, wantedLabels(labels)),
    ...(draft.empty && { cloneFrom: null }),
    preconditions: { id: null },
    options: { approve: approved, ...(branch.pipeline?.state === "building" && { waitForImage: BUILD_TIMEOUT }) },
  };

  const refused = useRefusedValues(values);
  const search = {
    ...target,
    ...parameterSearch(values, secrets),
    label: writePairs(request.labels ?? {}),
    component: writePairs(components),
  };
  const preview = (): void => router.push(previewAddress(undefined, search));
  const go = useMutation({
    async mutationFn(to: "preview" | "launch"): Promise<void> {
      if (to === "preview") return (await refused.check(request)) ? go.reset() : preview();
      const { environment } = await offshoot.start({ type: "deploy", request });
      const launched = qualifiedName({ name: environment, cluster });
      if (draft.notify) notifyWhenEnded(launched);
      dropDraft(draftKey);
      router.push(environmentAddress(launched));
    },
    async onError(error) {
      setRefusedName(name);
      if (needsPreview(error) && !refused.note(toOffshootError(error).problems)) preview();
      if (conflictOf(error) === "exists" && name === undefined) await onExists();
    },
  });
  const busy = go.isPending || go.isSuccess ? go.variables : undefined;

  return (
    // This method sends nothing. Another would load the page again, without its branch, if it came before the scripts.
    <form
      method="dialog"
      onSubmit={(event) => {
        event.preventDefault();
        go.mutate("launch");
      }}
    >
      <div className="space-y-4 border-t p-4 empty:hidden">
        {needed.length > 0 && (
          <Callout tone="warn">
            <p>Secret values are not kept. Enter {enumerate(needed)} again.</p>
          </Callout>
        )}
        {name !== undefined && <NameField value={name} onChange={(typed) => edit(() => ({ name: typed }))} />}
        {parameters.map((parameter) => (
          <ParameterField
            key={parameter.name}
            parameter={parameter}
            value={shown(parameter)}
            autoFocus={name === undefined && parameter === firstMissing}
            problem={refused.of(parameter.name)}
            onChange={(value) => edit((now) => ({ parameters: { ...now.parameters, [parameter.name]: value } }))}
          />
        ))}
        {project.cloneFrom && project.cloneFrom !== branch.name && !forkNumber(branch.name) && (
          <CloneField
            from={project.cloneFrom}
            checked={!draft.empty}
            onChange={(yes) => edit(() => ({ empty: !yes }))}
          />
        )}
        {cluster && clusters.length > 1 && (
          <ClusterField choices={clusters} value={cluster} onChange={(chosen) => edit(() => ({ cluster: chosen }))} />
        )}
        <LifetimeField
          value={ttl}
          projects={project.ttl}
          onChange={(chosen) => edit(() => ({ ttl: chosen ?? null }))}
        />
        {(given.label.length > 0 || draft.labels) && (
          <div role="group" aria-label="Labels" className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
            <p className="font-medium">Labels</p>
            <LabelFields labels={labels} edit={edit} />
          </div>
        )}
        {project.components && <LaunchComponents project={project} branch={branch} values={components} edit={edit} />}
        {fork && (
          <Callout tone="warn">
            <p className="font-medium">This code comes from a fork, so a maintainer approves each commit.</p>
            {branch.request && <RequestLink request={branch.request} titled className="link w-fit max-w-full" />}
            <Approval
              commit={branch.commit}
              checked={approved === branch.commit}
              onChange={(yes) => setApproved(yes ? branch.commit : undefined)}
            />
          </Callout>
        )}
        {conflictOf(go.error) === "exists" ? (
          <LaunchedMeanwhile name={refusedName} />
        ) : (
          go.error && !needsPreview(go.error) && <ErrorNotice error={go.error} />
        )}
      </div>
      <div className={footer}>
        <NotifyChoice checked={draft.notify ?? false} onChange={(notify) => edit(() => ({ notify }))} />
        <div className="ml-auto flex gap-2">
          <Button
            busy={busy === "preview"}
            refusal={unable}
            onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && go.mutate("preview")}
          >
            Preview
          </Button>
          <Button
            type="submit"
            look="primary"
            autoFocus={!firstMissing && name === undefined && !fork}
            busy={busy === "launch"}
            refusal={unable ?? (fork && approved !== branch.commit ? unapproved : undefined)}
          >
            Launch
          </Button>
        </div>
      </div>
    </form>
  );
}
