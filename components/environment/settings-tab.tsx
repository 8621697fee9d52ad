"use client";
import { Eraser, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type FormEvent, type ReactNode } from "react";
import { useTeardownRefusal } from "@/components/access/use-rights";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { previewAddress } from "@/components/data/addresses";
import { useOverview } from "@/components/data/live";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ComponentFields } from "@/components/launch/component-fields";
import { settingsDraftKey, typedParameters, useDraft } from "@/components/launch/draft";
import { editedLabels, labelChanges, LabelFields, wantedLabels } from "@/components/launch/label-fields";
import { ParameterField, secretNames } from "@/components/launch/parameter-fields";
import { useRefusedValues } from "@/components/launch/use-refused-values";
import { ResetHint } from "@/components/launch/reset-hint";
import { parameterSearch, runningCommits, writePairs } from "@/components/preview/request";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import { setComponents } from "@/lib/model/component-words";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { HIDDEN } from "@/lib/model/plan";
import type { ParameterInfo } from "@/lib/model/project";
import { checkLabels } from "@/lib/model/selector";

function SettingsForm({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { parameters: current, uploaded, secrets: filled = [] } = environment;
  const name = qualifiedName(environment);
  const router = useRouter();
  const refusal = useDeployRefusal(environment, "change");
  const project = useOverview().projects.find((each) => each.name === environment.project);
  const declared = project?.parameters ?? [];
  const undeclared = Object.entries(current)
    .filter(([key]) => !declared.some((parameter) => parameter.name === key))
    .map(([key]): ParameterInfo => ({ name: key, type: "text", required: false }));
  // One that went into a Secret is secret too, whatever the project declares.
  // One that it runs without, as a fork does, is not demanded.
  const parameters = [...declared, ...undeclared].map((each): ParameterInfo =>
    current[each.name] === HIDDEN
      ? { ...each, type: "secret", required: each.required && filled.includes(each.name) }
      : each,
  );
  const shown = ({ name: key, type, default: fallback }: ParameterInfo): string =>
    type === "secret" ? "" : (current[key] ?? fallback ?? "");

  const [draft, edit] = useDraft(settingsDraftKey(environment));
  const [fault, setFault] = useState<unknown>();
  const secrets = secretNames(parameters);
  const changed = Object.fromEntries(
    Object.entries(typedParameters(draft, secrets)).filter(([key, value]) =>
      parameters.some((each) => each.name === key && (each.type === "secret" || shown(each) !== value)),
    ),
  );
  const labels = draft.labels ?? editedLabels(environment.labels);
  const wanted = wantedLabels(labels);
  const relabelled = writePairs(labelChanges(labels.base, wanted));
  const set = new Map(Object.entries(setComponents(environment)));
  const components = Object.fromEntries(
    Object.entries(draft.components ?? {}).filter(([key, ref]) => ref !== (set.get(key) ?? "")),
  );
  const isEdited = Object.keys(changed).length + relabelled.length + Object.keys(components).length > 0;
  const search = { label: relabelled, component: writePairs(components), ...parameterSearch(changed, secrets) };

  const refused = useRefusedValues(changed);
  const [checking, setChecking] = useState(false);

  async function review(event: FormEvent): Promise<void> {
    event.preventDefault();
    try {
      checkLabels(wanted);
    } catch (error) {
      return setFault(error);
    }
    setChecking(true);
    const isRefused = await refused.check({ name, ...runningCommits(environment, {}), parameters: changed });
    setChecking(false);
    if (isRefused) return;
    router.push(previewAddress(name, search));
  }

  return (
    <form method="dialog" onSubmit={(event) => void review(event)} className="min-w-0 space-y-4">
      {project?.components && !uploaded && (
        <Section title="Components">
          <div className="space-y-4 p-4">
            <ComponentFields
              project={project}
              values={{ ...setComponents(environment), ...components }}
              edit={edit}
              automatic={({ fallback }) => `Runs this branch if it has it, else ${fallback ?? "its default branch"}`}
            />
          </div>
        </Section>
      )}
      {parameters.length > 0 && (
        <Section title="Parameters">
          <div className="space-y-4 p-4">
            {parameters.map((parameter) => (
              <ParameterField
                key={parameter.name}
                parameter={parameter}
                value={
                  draft.parameters[parameter.name] === null
                    ? null
                    : (draft.parameters[parameter.name] ?? shown(parameter))
                }
                stored={filled.includes(parameter.name)}
                autoFocus={false}
                problem={refused.of(parameter.name)}
                onChange={(value) => edit((now) => ({ parameters: { ...now.parameters, [parameter.name]: value } }))}
              />
            ))}
          </div>
        </Section>
      )}
      <Section title="Labels">
        <div className="p-4">
          <LabelFields labels={labels} edit={edit} />
        </div>
      </Section>
      {fault !== undefined && <ErrorNotice error={fault} />}
      <ResetHint environment={environment} changed={Object.keys(changed).filter((key) => !secrets.includes(key))} />
      <div className="flex flex-wrap items-center justify-end gap-2">
        <p className="mr-auto text-muted">You see what would change before anything does.</p>
        {isEdited && (
          <Button onClick={() => edit(() => ({ parameters: {}, labels: undefined, components: undefined }))}>
            Discard
          </Button>
        )}
        <Button
          type="submit"
          look="primary"
          busy={checking}
          refusal={refusal ?? (isEdited ? undefined : "Change a setting first.")}
        >
          Preview these settings
        </Button>
      </div>
    </form>
  );
}

export function SettingsTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { name, namespace, ownsNamespace, project, owner, url, createdAt } = environment;
  const noTeardown = useTeardownRefusal(environment);
  const refusal = useDeployRefusal(environment, "reset");
  const [, confirmReset] = useDialogTarget("reset");
  const [, confirmTeardown] = useDialogTarget("teardown");
  const facts: [string, ReactNode][] = [
    ["Name", name],
    ...(environment.cluster ? [["Cluster", environment.cluster] satisfies [string, ReactNode]] : []),
    ["Branch", environment.branch ?? "None"],
    ["Project", project ?? "None: its manifests were uploaded"],
    ["Namespace", ownsNamespace ? namespace : `${namespace} (shared)`],
    ["Address", url ?? "None"],
    ["Owner", owner],
    ["Launched", <RelativeTime key="launched" time={createdAt} />],
  ];
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
      <SettingsForm key={environment.id} environment={environment} />
      <Section title="About">
        <dl className="grid grid-cols-[auto_1fr] gap-x-5 gap-y-2 p-4">
          {facts.map(([term, value]) => (
            <div key={term} className="contents">
              <dt className="text-muted">{term}</dt>
              <dd className="wrap-anywhere">{value}</dd>
            </div>
          ))}
        </dl>
        <div className="flex flex-wrap gap-2 border-t px-4 py-3">
          <Button icon={Eraser} refusal={refusal} onClick={() => confirmReset(qualifiedName(environment))}>
            Reset…
          </Button>
          <Button
            icon={Trash2}
            refusal={noTeardown}
            className="text-bad"
            onClick={() => confirmTeardown(qualifiedName(environment))}
          >
            Tear down…
          </Button>
        </div>
      </Section>
    </div>
  );
}
