"use client";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/checkbox";
import { Dialog } from "@/components/ui/dialog";
import { Input, Select } from "@/components/ui/field";
import { FormDialog } from "@/components/ui/form-dialog";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvList } from "@/lib/model/env";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { HIDDEN } from "@/lib/model/plan";
import { ChangePreview } from "./change-preview";
import { useEnvDialog, type EnvTarget } from "./use-env-dialog";

interface Props {
  environment: EnvironmentDetail;
  list: EnvList;
  target: EnvTarget;
  onClose: () => void;
}

function SetDialog({ environment, list, target, onClose }: Props): ReactNode {
  const { workload } = target;
  const { containers = [], variables = [] } = list.workloads.find((one) => one.workload === workload) ?? {};
  const now = variables.find(
    (one) => one.name === target.name && one.container === (target.container ?? one.container),
  );
  const wasSecret = Boolean(now?.value?.includes(HIDDEN) || now?.from?.startsWith("Secret/"));
  const [name, setName] = useState(target.name ?? "");
  const [container, setContainer] = useState(target.container ?? "");
  const [value, setValue] = useState(wasSecret ? "" : (now?.value ?? ""));
  const [secret, setSecret] = useState(wasSecret);
  const [previews, setPreviews] = useState(false);

  if (previews) {
    const change = { workload, container: container || undefined, name, value, secret };
    return (
      <ChangePreview environment={environment} change={change} onBack={() => setPreviews(false)} onClose={onClose} />
    );
  }
  const entry = { value, autoComplete: "off", spellCheck: false };
  return (
    <FormDialog
      title={`Set a variable on ${workload}`}
      verb="Preview"
      onSubmit={() => setPreviews(true)}
      onClose={onClose}
    >
      <label className="block space-y-1">
        <span className="block font-medium">Name</span>
        <Input
          {...entry}
          value={name}
          required
          autoFocus={!target.name}
          pattern="[A-Za-z_][\w.\-]*"
          title="Letters, digits, underscores, dots and hyphens, and no digit first"
          onChange={({ target }) => setName(target.value)}
        />
      </label>
      <label className="block space-y-1">
        <span className="block font-medium">Value</span>
        <textarea
          {...entry}
          rows={2}
          required={secret}
          autoFocus={Boolean(target.name)}
          className={`field h-auto py-1.5 font-mono ${secret ? "[-webkit-text-security:disc]" : ""}`}
          onChange={({ target }) => setValue(target.value)}
        />
      </label>
      {containers.length > 1 && (
        <label className="block space-y-1">
          <span className="block font-medium">Container</span>
          <Select value={container} onChange={({ target }) => setContainer(target.value)}>
            <option value="">All but init containers</option>
            {containers.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </Select>
        </label>
      )}
      <label className="flex items-center gap-1.5">
        <Checkbox checked={secret} onChange={({ target }) => setSecret(target.checked)} />
        Secret: never shown again
      </label>
      <p className="text-muted">It needs no commit, and stays through pushes until somebody removes it.</p>
    </FormDialog>
  );
}

export function EnvDialog({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const [target, open] = useEnvDialog();
  const {
    data: list,
    error,
    refetch,
  } = useQuery({ ...queries.env(offshoot, qualifiedName(environment)), enabled: target?.remove === false });
  const onClose = (): void => open();
  if (!target) return null;
  const { workload, container, name = "", remove } = target;
  const key = JSON.stringify(target);
  if (remove)
    return (
      <ChangePreview
        key={key}
        environment={environment}
        change={{ workload, container, name, value: null }}
        onClose={onClose}
      />
    );
  if (list) return <SetDialog key={key} environment={environment} list={list} target={target} onClose={onClose} />;
  return (
    error && (
      <Dialog title={workload} onClose={onClose} footer={<Button onClick={onClose}>Cancel</Button>}>
        <ErrorNotice error={error} retry={refetch} />
      </Dialog>
    )
  );
}
