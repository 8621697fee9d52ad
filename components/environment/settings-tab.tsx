"use client";
import { Eraser, Plus, Trash2, X } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type FormEvent, type ReactNode } from "react";
import { useTeardownRefusal } from "@/components/access/use-rights";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { previewAddress } from "@/components/data/addresses";
import { useOverview } from "@/components/data/live";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ParameterField, secretNames } from "@/components/launch/parameter-fields";
import { useRefusedValues } from "@/components/launch/use-refused-values";
import { carryParameters } from "@/components/preview/request";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { HIDDEN } from "@/lib/model/plan";
import type { ParameterInfo } from "@/lib/model/project";
import { checkLabels } from "@/lib/model/selector";

type Pair = [key: string, value: string];

function LabelFields({ labels, onChange }: { labels: Pair[]; onChange: (labels: Pair[]) => void }): ReactNode {
  return (
    <div className="space-y-2 p-4">
      {labels.map(([key, value], index) => (
        <div key={index} className="flex items-center gap-2">
          <input
            aria-label={`Key of label ${index + 1}`}
            placeholder="team"
            required
            value={key}
            onChange={({ target }) => onChange(labels.with(index, [target.value, value]))}
            className="field"
          />
          <span className="text-muted">=</span>
          <input
            aria-label={`Value of label ${index + 1}`}
            placeholder="checkout"
            required
            value={value}
            onChange={({ target }) => onChange(labels.with(index, [key, target.value]))}
            className="field"
          />
          <Button
            look="quiet"
            icon={X}
            aria-label={`Remove label ${key || index + 1}`}
            onClick={() => onChange(labels.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={Plus} onClick={() => onChange([...labels, ["", ""]])}>
        Add a label
      </Button>
    </div>
  );
}

function SettingsForm({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { name, parameters: current, commit, uploaded } = environment;
  const router = useRouter();
  const refusal = useDeployRefusal(environment, "change");
  const declared = useOverview().projects.find((project) => project.name === environment.project)?.parameters ?? [];
  const undeclared = Object.entries(current)
    .filter(([key]) => !declared.some((parameter) => parameter.name === key))
    .map(([key]): ParameterInfo => ({ name: key, type: "text", required: false }));
  // One that went into a Secret is secret too, whatever the project declares.
  const parameters = [...declared, ...undeclared].map((each): ParameterInfo =>
    current[each.name] === HIDDEN ? { ...each, type: "secret" } : each,
  );
  const shown = ({ name: key, type, default: fallback }: ParameterInfo): string =>
    type === "secret" ? "" : (current[key] ?? fallback ?? "");

  const [edits, setEdits] = useState<Record<string, string>>({});
  const [labels, setLabels] = useState<Pair[]>(Object.entries(environment.labels));
  const [fault, setFault] = useState<unknown>();

  const changed = Object.fromEntries(
    Object.entries(edits).filter(([key, value]) =>
      parameters.some((each) => each.name === key && shown(each) !== value),
    ),
  );
  const wanted = Object.fromEntries(labels.map(([key, value]) => [key.trim(), value.trim()]));
  // A label with no value is removed.
  const relabelled = Object.entries({
    ...Object.fromEntries(Object.keys(environment.labels).map((key) => [key, ""])),
    ...wanted,
  })
    .filter(([key, value]) => environment.labels[key] !== value)
    .map(([key, value]) => `${key}=${value}`);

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
    const isRefused = await refused.check({ name, commit: (!uploaded && commit) || undefined, parameters: changed });
    setChecking(false);
    if (isRefused) return;
    // A change of settings must not bring a new commit along.
    router.push(
      previewAddress(name, {
        commit: uploaded ? null : commit,
        label: relabelled,
        ...carryParameters(changed, secretNames(parameters)),
      }),
    );
  }

  return (
    <form method="dialog" onSubmit={(event) => void review(event)} className="min-w-0 space-y-4">
      <Section title="Parameters">
        <div className="space-y-4 p-4">
          {parameters.length === 0 && <p className="text-muted">This environment has no parameters.</p>}
          {parameters.map((parameter) => (
            <ParameterField
              key={parameter.name}
              parameter={parameter}
              value={edits[parameter.name] ?? shown(parameter)}
              stored={parameter.type === "secret" && Boolean(current[parameter.name])}
              autoFocus={false}
              problem={refused.of(parameter.name)}
              onChange={(value) => setEdits({ ...edits, [parameter.name]: value })}
            />
          ))}
        </div>
      </Section>
      <Section title="Labels">
        <LabelFields labels={labels} onChange={setLabels} />
      </Section>
      {fault !== undefined && <ErrorNotice error={fault} />}
      <div className="flex items-center justify-between gap-3">
        <p className="text-muted">You see what would change before anything does.</p>
        <Button
          type="submit"
          look="primary"
          busy={checking}
          refusal={
            refusal ??
            (Object.keys(changed).length + relabelled.length === 0 ? "Change a parameter or a label first." : undefined)
          }
        >
          Preview these settings
        </Button>
      </div>
    </form>
  );
}

export function SettingsTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { name, namespace, ownsNamespace, project, owner, url, createdAt, labels, parameters } = environment;
  const noTeardown = useTeardownRefusal(environment);
  const refusal = useDeployRefusal(environment, "reset");
  const [, confirmReset] = useDialogTarget("reset");
  const [, confirmTeardown] = useDialogTarget("teardown");
  const facts: [string, ReactNode][] = [
    ["Name", name],
    ["Branch", environment.branch ?? "None"],
    ["Project", project ?? "None: its manifests were uploaded"],
    ["Namespace", ownsNamespace ? namespace : `${namespace} (shared)`],
    ["Address", url ?? "None"],
    ["Owner", owner],
    ["Launched", <RelativeTime key="launched" time={createdAt} />],
  ];
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
      <SettingsForm key={JSON.stringify([labels, parameters])} environment={environment} />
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
          <Button icon={Eraser} refusal={refusal} onClick={() => confirmReset(name)}>
            Reset…
          </Button>
          <Button icon={Trash2} refusal={noTeardown} className="text-bad" onClick={() => confirmTeardown(name)}>
            Tear down…
          </Button>
        </div>
      </Section>
    </div>
  );
}
